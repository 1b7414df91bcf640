#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace querist {

/// The columns of an interaction, or a single one.
using Term = std::vector<std::string>;

/// As in R: `y ~ x + a*b + factor(c) | effect`.
struct Formula {
  std::string outcome;
  /// Lower orders first.
  std::vector<Term> terms;
  bool has_intercept = true;
  std::vector<Term> effects;
  /// The columns to read as levels, even where they hold numbers.
  std::set<std::string> factors;

  [[nodiscard]] std::set<std::string> columns() const;
  /// In any order of its columns.
  [[nodiscard]] bool has(const Term& term) const;
};

Formula parse_formula(std::string_view text);

}  // namespace querist
