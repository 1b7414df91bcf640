#include "harness/encoders/old_unicode.hpp"

#include <unicode/uchar.h>

#include <array>

#include "metrics/text/unicode.hpp"

namespace querist::encoders {
namespace {

bool is_in_unicode(int version, char32_t letter) {
  std::array<std::uint8_t, U_MAX_VERSION_LENGTH> age{};
  u_charAge(static_cast<UChar32>(letter), age.data());
  return age[0] <= version;
}

/// Normalises each stretch of text between characters that are newer than Unicode 9.
std::string normalise_old_stretches(std::string_view text, std::string (*normalise)(std::string_view)) {
  std::string done;
  std::string stretch;
  for (const char32_t letter : decode(text)) {
    if (is_in_unicode(9, letter)) {
      append(stretch, letter);
    } else {
      done += normalise(stretch);
      stretch.clear();
      append(done, letter);
    }
  }
  return done + normalise(stretch);
}

}  // namespace

bool has_old_category(char32_t letter, std::uint32_t mask) {
  return (U_GET_GC_MASK(static_cast<UChar32>(letter)) & mask) != 0 && is_in_unicode(8, letter);
}

bool is_white_space(char32_t letter) { return u_isUWhiteSpace(static_cast<UChar32>(letter)) != 0; }

std::string old_nfc(std::string_view text) { return normalise_old_stretches(text, nfc); }

std::string old_nfd(std::string_view text) { return normalise_old_stretches(text, nfd); }

}  // namespace querist::encoders
