#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Text primitives that behave as Python's do, because every reference scorer is written in Python.
namespace querist {

using Strings = std::vector<std::string>;

/// Ill-formed bytes become U+FFFD.
std::u32string decode(std::string_view utf8);
std::string encode(std::u32string_view text);
void append(std::string& utf8, char32_t letter);
std::size_t encoded_size(std::u32string_view text);
bool is_ascii(std::string_view text);
bool is_utf8(std::string_view bytes);

std::string lower(std::string_view text);
std::string nfc(std::string_view text);
std::string nfd(std::string_view text);
std::string nfkc_casefold(std::string_view text);

/// Python's `str.isspace`.
bool is_space(char32_t letter);
/// Whether Python's regular expression `\w` matches the letter.
bool is_word_letter(char32_t letter);
bool is_ascii_punctuation(char32_t letter);
constexpr bool is_control(char32_t letter) { return letter < 0x20 || (letter >= 0x7F && letter < 0xA0); }
constexpr bool is_ascii_digit(char32_t letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_ascii_alphanumeric(char32_t letter) {
  return is_ascii_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

/// Splits at white space, as Python's `str.split()` does with no argument.
Strings split_words(std::string_view text);
/// Splits at each separator, and keeps empty pieces.
Strings split(std::string_view text, std::string_view separator);
std::string trim(std::string_view text);
std::string trim_end(std::string_view text);
std::string join(std::span<const std::string> pieces, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

inline bool contains(std::string_view text, std::string_view piece) {
  return text.find(piece) != std::string_view::npos;
}

}  // namespace querist
