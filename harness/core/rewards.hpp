#pragma once

#include "harness/core/episode.hpp"

namespace querist {

/// CIGAsk's ambiguity bonus, before it is scaled: 1 for asking on an ambiguous task, and -1 for asking on a
/// clear one. It is 0 without a question or a label, and where the policy asks rightly but then fails.
inline double ambiguity_bonus(const Episode& episode) {
  if (episode.dialogue.empty() || !episode.ambiguous) {
    return 0;
  }
  if (!*episode.ambiguous) {
    return -1;
  }
  return episode.status == Status::kOk ? 1 : 0;
}

}  // namespace querist
