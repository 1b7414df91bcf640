#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/core/errors.hpp"
#include "metrics/text/unicode.hpp"

// Scores texts against references, with no suite and no dialogue, for `querist score` and Python's `score`.
namespace querist {

/// The fields are the flags of `querist score`.
struct TextScoreOptions {
  Strings metrics;
  Strings tokenizers;
  std::string smoothing = "exp";
  std::optional<double> smoothing_value;
  std::string normalizer = "squad";
  bool lowercase = false;
  bool stem = false;
  bool per_item = false;
  int threads = 0;
};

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

/// Scores at least one pair by the metrics that are `wanted`. Warns where one would mislead on them.
std::vector<TextScore> score_texts(const TextScoreOptions& wanted, std::span<const TextPair> pairs,
                                   const Warn& warn);

}  // namespace querist
