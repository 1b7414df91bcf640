#include "metrics/answers/tatqa_number.hpp"

#include <fmt/format.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "metrics/text/unicode.hpp"

namespace querist::tatqa {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr auto kNowhere = std::string_view::npos;

/// Python reads the digits of every script and splits on every space; this maps both to ASCII.
std::string plain_digits(std::string_view text) {
  std::u32string letters = decode(text);
  for (char32_t& letter : letters) {
    if (u_isdigit(static_cast<UChar32>(letter)) != 0) {
      letter = U'0' + static_cast<char32_t>(u_charDigitValue(static_cast<UChar32>(letter)));
    } else if (is_space(letter)) {
      letter = U' ';
    }
  }
  return encode(letters);
}

std::string without_decoration(std::string_view text) {
  std::u32string letters = decode(text);
  std::erase_if(letters, [](char32_t letter) {
    return std::u32string_view(U"'\"\\$€£¥%(),[]").find(letter) != kNowhere;
  });
  return encode(letters);
}

bool skip_one_of(std::string_view& text, std::string_view letters) {
  const bool found = !text.empty() && letters.find(text.front()) != kNowhere;
  text.remove_prefix(found ? 1 : 0);
  return found;
}

/// Python allows one underscore between two digits.
bool skip_digits(std::string_view& text) {
  bool any = false;
  while (skip_one_of(text, kDigits)) {
    any = true;
    if (text.size() > 1 && text[0] == '_' && kDigits.find(text[1]) != kNowhere) {
      text.remove_prefix(1);
    }
  }
  return any;
}

bool is_float_literal(std::string_view word) {
  skip_one_of(word, "+-");
  if (lower(word) == "inf" || lower(word) == "infinity") {
    return true;
  }
  bool has_digits = skip_digits(word);
  if (skip_one_of(word, ".")) {
    has_digits = skip_digits(word) || has_digits;
  }
  if (skip_one_of(word, "eE")) {
    skip_one_of(word, "+-");
    has_digits = has_digits && skip_digits(word);
  }
  return has_digits && word.empty();
}

double parse(std::string_view literal) {
  double value = 0;
  if (std::from_chars(literal.data(), literal.data() + literal.size(), value).ec ==
      std::errc::result_out_of_range) {
    return literal.find_first_not_of("0.") < literal.find('.') ? std::numeric_limits<double>::infinity() : 0;
  }
  return value;
}

/// The factor of the first word that follows a digit or a period, after at most one space.
double own_scale(std::string_view text) {
  const auto is_letter = [](char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
  };
  for (std::size_t at = text.find_first_of("0123456789."); at != kNowhere;
       at = text.find_first_of("0123456789.", at + 1)) {
    std::string_view rest = text.substr(at + 1);
    skip_one_of(rest, " ");
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_letter));
    if (!word.empty()) {
      return scale_factor(word);
    }
  }
  return 1;
}

bool is_bracketed(std::string_view text) {
  for (std::size_t at = text.find('('); at != kNowhere; at = text.find('(', at + 1)) {
    const std::size_t end = text.find_first_not_of("0123456789. ", at + 1);
    if (end != kNowhere && end > at + 1 && text[end] == ')') {
      return true;
    }
  }
  return false;
}

bool is_percentage(std::string_view text) {
  for (std::size_t at = text.find('%', 1); at != kNowhere; at = text.find('%', at + 1)) {
    if (contains("0123456789. ", text.substr(at - 1, 1))) {
      return true;
    }
  }
  return false;
}

Number integer(std::string_view literal, double scale, bool negative) {
  const std::size_t first = literal.find_first_not_of('0');
  if (first == kNowhere) {
    return {.value = 0, .digits = "0"};
  }
  const std::string digits = std::string(literal.substr(first)) + fmt::format("{:.0f}", scale).substr(1);
  return {.value = negative ? -parse(digits) : parse(digits), .digits = (negative ? "-" : "") + digits};
}

}  // namespace

std::string Number::text() const { return digits ? *digits : float_text(value); }

std::string float_text(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

double round_to(double value, int places) {
  return std::isfinite(value) ? parse(fmt::format("{:.{}f}", value, places)) : value;
}

double scale_factor(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 5> kScales{
      {{"hundred", 1e2}, {"thousand", 1e3}, {"million", 1e6}, {"billion", 1e9}, {"percent", 0.01}}};
  const std::string lowered = lower(text);
  for (const auto& [name, factor] : kScales) {
    if (contains(lowered, name)) {
      return factor;
    }
  }
  return 1;
}

bool is_number(std::string_view text) {
  const Strings words = split_words(plain_digits(without_decoration(text)));
  return !words.empty() && is_float_literal(words[0]) && (words.size() == 1 || scale_factor(words[1]) != 1);
}

std::optional<Number> to_number(std::string_view text) {
  const std::string plain = trim(plain_digits(text));
  const std::string bare = without_decoration(plain);
  const std::size_t start = bare.find_first_of(kDigits);
  if (start == kNowhere || (start > 0 && bare[start - 1] == '.')) {
    return std::nullopt;
  }
  std::size_t end = std::min(bare.find_first_not_of(kDigits, start), bare.size());
  const bool whole = end + 1 >= bare.size() || bare[end] != '.' || kDigits.find(bare[end + 1]) == kNowhere;
  if (!whole) {
    end = std::min(bare.find_first_not_of(kDigits, end + 1), bare.size());
  }
  const std::string_view literal = std::string_view(bare).substr(start, end - start);
  const bool minus = start > 0 && bare[start - 1] == '-';
  const bool bracketed = is_bracketed(plain);
  const double scale = own_scale(plain);
  const double percent = is_percentage(plain) ? 0.01 : 1;

  if (whole && scale >= 1) {
    const Number exact = integer(literal, scale, minus != bracketed);
    return percent == 1 ? exact : Number{.value = round_to(exact.value * percent, 4)};
  }
  // Only a float has a negative zero.
  const double magnitude = parse(literal);
  const double value = minus && (!whole || magnitude != 0) ? -magnitude : magnitude;
  return Number{.value = round_to(value * scale * (bracketed ? -1 : 1) * percent, 4)};
}

}  // namespace querist::tatqa
