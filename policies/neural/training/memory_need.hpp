#pragma once

#include "policies/neural/training/trainer.hpp"

namespace querist::neural {

/// An estimate of the memory that one process of a training takes on its device. Sizes are in bytes.
struct MemoryNeed {
  Hardware hardware;
  double parameters = 0;
  double weights = 0;
  /// The adapter with its gradient, its frozen copy and AdamW's moments.
  double adapter = 0;
  /// The program itself, or on a GPU CUDA's own share, and the gaps that an allocator leaves.
  double overhead = 0;
  /// What one pass with a gradient adds to those three, and that pass's tokens.
  double pass = 0;
  std::size_t pass_tokens = 0;
  /// The rollouts that one process samples together.
  std::size_t rollouts = 0;
  /// The longest first prompt among the tasks looked at, and their mean length.
  std::size_t prompt_tokens = 0;
  std::size_t mean_prompt_tokens = 0;
  /// What sampling adds in place of a pass: for all those rollouts to start at once, and for all to reach
  /// `max_tokens` with no preemption.
  double rollouts_at_start = 0;
  double rollouts_at_longest = 0;

  [[nodiscard]] double least() const {
    return weights + adapter + overhead + std::max(pass, rollouts_at_start);
  }
  [[nodiscard]] double most() const {
    return weights + adapter + overhead + std::max(pass, rollouts_at_longest);
  }
};

/// It reads the model's configuration and tokenizer, and no weights.
MemoryNeed memory_need(const Training& training, std::size_t processes);

}  // namespace querist::neural
