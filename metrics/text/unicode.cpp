#include "metrics/text/unicode.hpp"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <stdexcept>

namespace querist {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

/// The code point at `at`, which moves past it; negative where the bytes are ill-formed.
UChar32 next(std::string_view text, std::size_t& at) {
  UChar32 letter = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
  U8_NEXT(text, at, text.size(), letter);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro
#pragma GCC diagnostic pop
  return letter;
}

inline char32_t next_or_replacement(std::string_view text, std::size_t& at) {
  if (static_cast<unsigned char>(text[at]) < 0x80) {
    return static_cast<char32_t>(text[at++]);
  }
  const UChar32 letter = next(text, at);
  return letter < 0 ? kReplacement : static_cast<char32_t>(letter);
}

std::string lower_ascii(std::string_view text) {
  std::string result(text);
  for (char& byte : result) {
    byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  }
  return result;
}

template <typename Transform>
std::string through_icu(std::string_view text, Transform transform) {
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  UErrorCode status = U_ZERO_ERROR;
  transform(icu::StringPiece(text), sink, status);
  if (U_FAILURE(status) != 0) {
    throw std::runtime_error(std::string("ICU failed: ") + u_errorName(status));
  }
  return result;
}

std::string normalize(std::string_view text, const icu::Normalizer2* (*instance)(UErrorCode&)) {
  return through_icu(text, [&](icu::StringPiece piece, icu::ByteSink& sink, UErrorCode& status) {
    if (const icu::Normalizer2* form = instance(status)) {
      form->normalizeUTF8(0, piece, sink, nullptr, status);
    }
  });
}

}  // namespace

std::u32string decode(std::string_view utf8) {
  std::u32string text(utf8.size(), U'\0');
  std::size_t count = 0;
  for (std::size_t at = 0; at < utf8.size(); ++count) {
    text[count] = next_or_replacement(utf8, at);
  }
  text.resize(count);
  return text;
}

std::size_t encoded_size(std::u32string_view text) {
  std::size_t size = 0;
  for (const char32_t letter : text) {
    size += static_cast<std::size_t>(U8_LENGTH(letter));
  }
  return size;
}

void append(std::string& utf8, char32_t letter) {
  if (letter < 0x80) {
    utf8.push_back(static_cast<char>(letter));
  } else {
    utf8 += encode({&letter, 1});
  }
}

std::string encode(std::u32string_view text) {
  std::string utf8(encoded_size(text), '\0');
  char* const bytes = utf8.data();
  std::size_t at = 0;
  for (const char32_t letter : text) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
    U8_APPEND_UNSAFE(bytes, at, letter);
#pragma GCC diagnostic pop
  }
  return utf8;
}

bool is_ascii(std::string_view text) {
  // With no early exit, the loop is vectorised.
  std::uint8_t all = 0;
  for (const char byte : text) {
    all |= static_cast<std::uint8_t>(byte);
  }
  return all < 0x80;
}

bool is_utf8(std::string_view bytes) {
  for (std::size_t at = is_ascii(bytes) ? bytes.size() : 0; at < bytes.size();) {
    if (next(bytes, at) < 0) {
      return false;
    }
  }
  return true;
}

std::string lower(std::string_view text) {
  if (is_ascii(text)) {
    return lower_ascii(text);
  }
  return through_icu(text, [](icu::StringPiece piece, icu::ByteSink& sink, UErrorCode& status) {
    icu::CaseMap::utf8ToLower("", 0, piece, sink, nullptr, status);
  });
}

std::string nfc(std::string_view text) { return normalize(text, icu::Normalizer2::getNFCInstance); }

std::string nfd(std::string_view text) { return normalize(text, icu::Normalizer2::getNFDInstance); }

std::string nfkc_casefold(std::string_view text) {
  return is_ascii(text) ? lower_ascii(text) : normalize(text, icu::Normalizer2::getNFKCCasefoldInstance);
}

bool is_space(char32_t letter) {
  if (letter < 0x80) {
    return (letter >= 0x09 && letter <= 0x0D) || (letter >= 0x1C && letter <= 0x20);
  }
  return u_isUWhiteSpace(static_cast<UChar32>(letter)) != 0;
}

bool is_word_letter(char32_t letter) {
  if (letter < 0x80) {
    return letter == '_' || is_ascii_alphanumeric(letter);
  }
  return (U_GET_GC_MASK(static_cast<UChar32>(letter)) & (U_GC_L_MASK | U_GC_N_MASK)) != 0;
}

bool is_ascii_punctuation(char32_t letter) {
  return (letter >= '!' && letter <= '/') || (letter >= ':' && letter <= '@') ||
         (letter >= '[' && letter <= '`') || (letter >= '{' && letter <= '~');
}

Strings split_words(std::string_view text) {
  Strings words;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t before = at;
    if (is_space(next_or_replacement(text, at))) {
      if (before > start) {
        words.emplace_back(text.substr(start, before - start));
      }
      start = at;
    }
  }
  if (start < text.size()) {
    words.emplace_back(text.substr(start));
  }
  return words;
}

Strings split(std::string_view text, std::string_view separator) {
  Strings pieces;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    pieces.emplace_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  pieces.emplace_back(text);
  return pieces;
}

std::string trim_end(std::string_view text) {
  if (!text.empty() && text.back() > ' ' && text.back() <= '~') {
    return std::string(text);
  }
  std::size_t end = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (!is_space(next_or_replacement(text, at))) {
      end = at;
    }
  }
  return std::string(text.substr(0, end));
}

std::string trim(std::string_view text) {
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size() && is_space(next_or_replacement(text, at));) {
    start = at;
  }
  return trim_end(text.substr(start));
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    text += i == 0 ? "" : separator;
    text += pieces[i];
  }
  return text;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  return join(split(text, from), to);
}

}  // namespace querist
