#include "policies/neural/training/advantages.hpp"

#include <algorithm>

namespace querist::neural {
namespace {

void add_group(Batch& batch, const Group& group) {
  std::vector<const Rollout*> scored;
  GroupRange reward{.begin = std::ssize(batch.signals), .own = std::ssize(batch.signals)};
  for (const Rollout& rollout : group) {
    if (rollout.reward) {
      scored.push_back(&rollout);
      batch.signals.push_back(*rollout.reward);
    }
  }
  reward.end = std::ssize(batch.signals);
  for (const Rollout* rollout : scored) {
    std::ranges::copy(rollout->gains, std::back_inserter(batch.signals));
  }

  const std::size_t earlier = batch.sequences.size();
  bool is_flat = true;
  std::int64_t first_gain = reward.end;
  for (const Rollout& rollout : group) {
    std::vector<double>& advantages = batch.advantages.emplace_back();
    if (!rollout.reward) {
      continue;
    }
    for (const Call& call : rollout.calls) {
      const GroupRange gain{.begin = reward.end,
                            .end = std::ssize(batch.signals),
                            .own = first_gain + static_cast<std::int64_t>(call.turn)};
      batch.sequences.push_back(call.sequence);
      batch.credits.push_back(
          {.reward = reward, .gain = call.turn < rollout.gains.size() ? gain : GroupRange{}});
      advantages.push_back(advantage_of(batch.signals.data(), batch.credits.back(), batch.weighing));
      is_flat = is_flat && advantages.back() == 0;
    }
    ++reward.own;
    first_gain += std::ssize(rollout.gains);
  }
  if (is_flat) {
    ++batch.flat_groups;
    batch.sequences.resize(earlier);
    batch.credits.resize(earlier);
  }
}

}  // namespace

Batch weigh(std::span<const Group> groups, const AdvantageOptions& weighing) {
  Batch batch{.weighing = weighing};
  for (const Group& group : groups) {
    add_group(batch, group);
  }
  return batch;
}

}  // namespace querist::neural
