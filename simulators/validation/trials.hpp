#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/episode/environment.hpp"
#include "harness/episode/player.hpp"
#include "metrics/stats/clustered.hpp"

// `querist validate` measures a simulated user and a judge against outside labels, and against cheats. This
// header holds what all its checks share: the choice of tasks, the way to try each, and the results.
namespace querist::validation {

/// The semantic user and judge were tuned on one half of each data set, and the other half is held out.
enum class Half : std::uint8_t { kHeldOut, kTuning, kBoth };

/// In the order of the enumerators.
constexpr std::array<std::string_view, 3> kHalfNames{"held-out", "tuning", "both"};

/// A cluster is in the tuning half if the SHA-256 of "validate:" and its name starts with a digit below 8.
bool is_in(Half half, const std::string& cluster);

/// One measured figure.
struct Finding {
  /// The data and the condition, such as "ClarifyingQA".
  std::string subject;
  std::string measure;
  Estimate estimate;
  /// What the outside labels give for the same measure, if they do.
  std::optional<double> reference;
  /// The trials that an outage left without a result.
  std::size_t missing = 0;
  /// A remark on the figure, such as the wording that earned the most.
  std::string note;
};

using Findings = std::vector<Finding>;

/// Tries the task at this index, and returns its observations, each a list of statistics. It throws Outage
/// where a model is down.
using Trial = std::function<std::vector<std::vector<double>>(std::size_t)>;

/// The statistics of many trials, summed by cluster.
struct Sample {
  std::vector<ClusterSum> clusters;
  std::size_t missing = 0;

  /// The mean of one of the statistics, or a formula on the sums of all.
  [[nodiscard]] Finding mean(std::string subject, std::string measure, std::size_t statistic = 0) const;
  [[nodiscard]] Finding formula(std::string subject, std::string measure, const SumFormula& formula) const;
};

/// How trials are chosen and carried out.
struct TrialRunner {
  Half half = Half::kHeldOut;
  /// The most tasks that are taken from one data set.
  std::size_t limit = 0;
  /// Calls a function with each index below a count. The function may wait on the world's models.
  std::function<void(const World&, std::size_t, const std::function<void(std::size_t)>&)> work;
  Warn warn;

  /// A seeded sample of the half's tasks that hide something.
  [[nodiscard]] std::vector<const Task*> choose(const std::vector<Task>& tasks) const;

  /// Carries out one trial for each task.
  [[nodiscard]] Sample run(const World& world, const std::vector<const Task*>& tasks,
                           const Trial& trial) const;
};

/// The dialogue in which these questions are put to a user that has time for them all. Nothing is scored.
Episode converse(const World& world, const Task& task, const std::vector<std::string>& questions,
                 int repeat = 0);

/// The share of the hidden details that the user told.
double share_told(const Task& task, const Episode& episode);

}  // namespace querist::validation
