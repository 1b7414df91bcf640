#pragma once

#include <optional>
#include <string>
#include <string_view>

// How the TAT-QA and PACIFIC scorer reads numbers, quirks included: "(134)" is -134 but "(1,234)" is 1234.
namespace querist::tatqa {

struct Number {
  double value = 0;
  /// The number's exact digits. Set where Python would hold an integer, which is exact at any size.
  std::optional<std::string> digits;

  /// Formats the number as Python's `str` does.
  [[nodiscard]] std::string text() const;
};

bool is_number(std::string_view text);

/// The first number in the text, with its own scale word, brackets and percent sign applied.
std::optional<Number> to_number(std::string_view text);

/// 1000 for text that holds "thousand", and so on; otherwise 1.
double scale_factor(std::string_view text);

/// Rounds as Python's `round` does: by the exact binary value.
double round_to(double value, int places);

/// Formats a float as Python's `repr` does.
std::string float_text(double value);

}  // namespace querist::tatqa
