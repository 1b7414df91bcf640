#pragma once

#include <optional>
#include <span>
#include <vector>

#include "policies/neural/kernels/formulas.hpp"
#include "policies/neural/model/packing.hpp"

namespace querist::neural {

/// One call of the model: exactly the tokens that it read and sampled.
struct Call {
  Sequence sequence;
  /// The number of exchanges that came before this call.
  std::size_t turn = 0;
};

struct Rollout {
  std::vector<Call> calls;
  /// Unset if an outage left the episode missing.
  std::optional<double> reward;
  /// The information gain of each exchange, where it is measured.
  std::vector<double> gains;
};

/// The rollouts of one task, intent and patience.
using Group = std::vector<Rollout>;

/// What one step learns from: each sequence's scored tokens share its advantage.
struct Batch {
  std::vector<Sequence> sequences;
  /// A credit for each sequence. If this is empty, every advantage is 1.
  std::vector<AdvantageInputs> credits;
  /// The rewards and gains that the credits point to.
  std::vector<double> signals;
  AdvantageOptions weighing;
  /// The number of groups that were left out because all their advantages were 0.
  std::size_t flat_groups = 0;
  /// For each rollout of each group in turn, left out or not, the advantage of each of its calls.
  std::vector<std::vector<double>> advantages;
};

/// Builds a batch in which each rollout is measured against its own group.
Batch weigh(std::span<const Group> groups, const AdvantageOptions& weighing);

}  // namespace querist::neural
