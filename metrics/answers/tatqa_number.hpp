#pragma once

#include <optional>
#include <string>
#include <string_view>

// How the TAT-QA and PACIFIC scorer reads numbers, quirks included: "(134)" is -134 but "(1,234)" is 1234.
namespace querist::tatqa {

struct Number {
  double value = 0;
  /// Set while Python would hold an integer, which is exact at any size.
  std::optional<std::string> digits;

  /// As Python's `str`.
  [[nodiscard]] std::string text() const;
};

bool is_number(std::string_view text);

/// The first number in the text, with its own scale word, brackets and percent sign applied.
std::optional<Number> to_number(std::string_view text);

/// 1000 for text that holds "thousand", and so on; otherwise 1.
double scale_factor(std::string_view text);

/// As Python's `round`: by the exact binary value.
double round_to(double value, int places);

/// As Python's `repr` of a float.
std::string float_text(double value);

}  // namespace querist::tatqa
