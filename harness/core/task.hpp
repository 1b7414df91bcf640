#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/core/intent.hpp"
#include "harness/core/view.hpp"

namespace querist {

struct Task {
  std::string id;
  /// Tasks of one cluster are not independent.
  std::string cluster;
  Prompt prompt;
  /// Each episode draws one.
  std::vector<Intent> intents;
  /// Unset where the annotators disagree.
  std::optional<bool> ambiguous;
  /// The number of hidden things; also 1 for a clear task, so that the cap gives nothing away.
  int k = 1;
  /// What a policy's first question is compared with.
  std::vector<std::string> reference_questions;
  /// For AmbigQA's F1-answer: each annotation's readings, each with its aliases.
  std::vector<std::vector<std::vector<std::string>>> annotations;
};

}  // namespace querist
