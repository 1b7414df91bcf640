#include "metrics/answers/normalize.hpp"

#include <algorithm>

#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

std::string space_out_punctuation(std::string_view text) {
  std::u32string letters = decode(text);
  std::ranges::replace_if(
      letters,
      [](char32_t letter) {
        return is_ascii_punctuation(letter) || letter == U'‘' || letter == U'’' || letter == U'´';
      },
      U' ');
  return encode(letters);
}

}  // namespace

std::string remove_punctuation(std::string_view text) {
  std::string result(text);
  std::erase_if(result, [](char byte) { return is_ascii_punctuation(static_cast<unsigned char>(byte)); });
  return result;
}

std::string remove_articles(std::string_view text) {
  std::u32string letters = decode(text);
  for (auto start = letters.begin(); start != letters.end();) {
    const auto end = std::find_if_not(start, letters.end(), is_word_letter);
    const std::u32string_view word(start, end);
    if (word == U"a" || word == U"an" || word == U"the") {
      std::fill(start, end, U' ');
    }
    start = std::find_if(end, letters.end(), is_word_letter);
  }
  return join(split_words(encode(letters)), " ");
}

std::string normalize_answer(std::string_view text, Normalizer normalizer) {
  const std::string lowered = normalizer == Normalizer::kNq ? lower(nfd(text)) : lower(text);
  return remove_articles(normalizer == Normalizer::kTriviaQa ? space_out_punctuation(lowered)
                                                             : remove_punctuation(lowered));
}

}  // namespace querist
