#include <catch2/catch_test_macros.hpp>

#include "metrics/text/rouge.hpp"

namespace querist {

TEST_CASE("ROUGE's letters are counted alike in ASCII text and beside other letters") {
  std::string every_byte;
  for (int byte = 0; byte < 0x80; ++byte) {
    every_byte += static_cast<char>(byte);
  }
  const LetterCounts plain = rouge_letters(every_byte);
  const LetterCounts mixed = rouge_letters(every_byte + "é");
  CHECK((plain.kept == 52 && plain.dropped == 0 && mixed.kept == 52 && mixed.dropped == 1));
}

}  // namespace querist
