#include "harness/encoders/old_unicode.hpp"

#include <unicode/uchar.h>

#include <array>

#include "metrics/text/unicode.hpp"

namespace querist::encoders {
namespace {

bool is_in_unicode(std::uint8_t version, char32_t letter) {
  std::array<std::uint8_t, U_MAX_VERSION_LENGTH> age{};
  u_charAge(static_cast<UChar32>(letter), age.data());
  return age[0] <= version;
}

std::uint32_t category_in_unicode_8(char32_t letter) {
  // These characters have changed their category since Unicode 8.
  switch (letter) {
    case 0x166D:
    case 0x111C9:
      return U_GC_PO_MASK;
    case 0x1734:
    case 0x1171E:
      return U_GC_MN_MASK;
    case 0x1885:
    case 0x1886:
      return U_GC_LO_MASK;
    case 0xA9BD:
      return U_GC_MC_MASK;
    default:
      return is_in_unicode(8, letter) ? U_GET_GC_MASK(static_cast<UChar32>(letter)) : U_GC_CN_MASK;
  }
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
  return (category_in_unicode_8(letter) & mask) != 0;
}

bool is_white_space(char32_t letter) { return u_isUWhiteSpace(static_cast<UChar32>(letter)) != 0; }

std::string old_nfc(std::string_view text) { return normalise_old_stretches(text, nfc); }

std::string old_nfd(std::string_view text) { return normalise_old_stretches(text, nfd); }

}  // namespace querist::encoders
