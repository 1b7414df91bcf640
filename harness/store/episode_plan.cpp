#include "harness/store/episode_plan.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace querist {

EpisodePlan::EpisodePlan(const Settings& settings, const Suite& suite, const std::vector<std::size_t>& tasks)
    : repeats_(static_cast<std::size_t>(settings.repeats)) {
  const Shard shard = settings.shard.value_or(Shard{});
  for (std::size_t at = shard.index; at < tasks.size(); at += shard.count) {
    tasks_.push_back(&suite.tasks[tasks[at]]);
  }
  slots_.resize(tasks_.size() * repeats_);
}

// Missing episodes always get another try, but last, so that they cannot stop the run ahead of the rest
// again.
std::vector<std::size_t> EpisodePlan::resume(const Journal& journal, bool retries_failed) {
  std::unordered_map<std::string_view, std::size_t> positions;
  std::vector<bool> troubled(tasks_.size());
  journal.scan([&](const Episode& episode, LinePlace place) {
    for (std::size_t at = positions.size(); at < tasks_.size(); ++at) {
      positions[tasks_[at]->id] = at;
    }
    const auto found = positions.find(episode.task);
    if (found == positions.end() || episode.repeat < 0 || std::cmp_greater_equal(episode.repeat, repeats_)) {
      return;
    }
    if (episode.status == Status::kMissing) {
      troubled[found->second] = true;
    } else if (episode.status == Status::kOk || !retries_failed) {
      note((found->second * repeats_) + static_cast<std::size_t>(episode.repeat), episode.status, place);
    }
  });
  std::vector<std::size_t> open;
  for (std::size_t slot = 0; slot < size(); ++slot) {
    if (slots_[slot].status == Status::kMissing) {
      open.push_back(slot);
    }
  }
  std::ranges::stable_partition(open, [&](std::size_t slot) { return !troubled[slot / repeats_]; });
  return open;
}

bool EpisodePlan::has_success() const {
  return std::ranges::find(slots_, Status::kOk, &Slot::status) != slots_.end();
}

std::optional<std::size_t> EpisodePlan::first_failure() const {
  const auto failed =
      std::ranges::find_if(slots_, [](const Slot& slot) { return slot.status != Status::kOk; });
  return failed == slots_.end() ? std::nullopt
                                : std::optional(static_cast<std::size_t>(failed - slots_.begin()));
}

}  // namespace querist
