#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "harness/core/errors.hpp"
#include "metrics/text/unicode.hpp"

// The metrics of `querist score`.
namespace querist {

struct TextPair {
  std::string prediction;
  Strings references;
};

struct TextScore {
  std::string name;
  std::string signature;
  /// The corpus's value; or with `per_item`, 0.
  double value = 0;
  std::vector<double> items;
};

/// Scores at least one pair by the metrics that the arguments name. Warns where one would mislead on them.
std::vector<TextScore> score_texts(const ScoreArguments& arguments, std::span<const TextPair> pairs,
                                   const Warn& warn);

}  // namespace querist
