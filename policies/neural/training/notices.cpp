#include "policies/neural/training/notices.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace querist::neural {

std::optional<std::string> flat_groups_notice(std::span<const checkpoints::LogRecord> log, bool has_ended) {
  constexpr std::size_t kWindow = 10;
  std::vector<const checkpoints::LogRecord*> recent;
  for (auto record = log.rbegin(); record != log.rend() && recent.size() < kWindow; ++record) {
    if (record->values.contains("flat_groups")) {
      recent.push_back(&*record);
    }
  }
  double share = 0;
  for (const checkpoints::LogRecord* record : recent) {
    share += record->values.at("flat_groups") / static_cast<double>(recent.size());
  }
  if (share <= 0.5 + 1e-9 || (recent.size() < kWindow && !has_ended)) {
    return std::nullopt;
  }
  return fmt::format(
      "{:.0f}% of the groups in steps {} to {} were flat: their rollouts earned the same reward, so they "
      "taught nothing. `querist show FOLDER` prints the latest. If they all fail, warm up for longer. If "
      "they are alike and the reward is still low, raise reinforce.temperature or warm up on more varied "
      "questions",
      100 * share, recent.back()->step, recent.front()->step);
}

std::vector<std::string> idle_steps_notices(std::span<const checkpoints::LogRecord> log) {
  std::vector<std::string> notices;
  for (const std::string phase : {"supervised", "reinforcement"}) {
    const auto steps = std::ranges::count(log, phase, &checkpoints::LogRecord::phase);
    const auto idle = std::ranges::count_if(log, [&](const checkpoints::LogRecord& record) {
      return record.phase == phase && !record.values.contains("loss");
    });
    if (2 * idle > steps) {
      notices.push_back(fmt::format(
          "{} of {} {} steps learnt nothing, since {}", idle, steps, phase,
          phase == "supervised" ? "the teacher failed" : "the rollouts of each group had equal rewards"));
    }
  }
  return notices;
}

}  // namespace querist::neural
