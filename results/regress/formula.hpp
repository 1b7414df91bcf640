#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace querist {

/// The names of the columns in an interaction, or of a single column.
using Term = std::vector<std::string>;

/// A regression formula, written as in R: `y ~ x + a*b + factor(c) | effect`.
struct Formula {
  std::string outcome;
  /// The terms before the `|`: single columns first, then interactions of two, and so on.
  std::vector<Term> terms;
  bool has_intercept = true;
  std::vector<Term> effects;
  /// The columns to read as levels, even where they hold numbers.
  std::set<std::string> factors;

  [[nodiscard]] std::set<std::string> columns() const;
  /// Whether the formula has this term or effect, with its columns in any order.
  [[nodiscard]] bool has(const Term& term) const;
};

Formula parse_formula(std::string_view text);

}  // namespace querist
