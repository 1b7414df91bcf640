#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "metrics/stats/paired.hpp"
#include "results/compare/sides.hpp"

namespace querist {

/// A later one outranks an earlier one.
enum class Verdict : std::uint8_t { kPass, kInconclusive, kIncomplete, kRegression };
/// In the order of the enumerators.
constexpr std::array<std::string_view, 4> kVerdictNames{"pass", "inconclusive", "incomplete", "regression"};

struct Mover {
  std::string task;
  double base = 0;
  double candidate = 0;
};

/// One metric in one environment, paired by task.
struct Comparison {
  std::string suite;
  std::string condition;
  std::string metric;
  /// The base's, which names the split, the user and the judge. A pooled comparison has none.
  std::optional<Manifest> manifest;
  bool higher_is_better = true;
  /// The tasks that have the metric on both sides, and their clusters. Without any, the values mean nothing.
  std::size_t tasks = 0;
  std::size_t clusters = 0;
  /// The tasks that have it on one side alone, though no episode of theirs is missing.
  std::size_t unpaired = 0;
  /// Those that both sides ran, with or without the metric.
  std::size_t shared_tasks = 0;
  std::size_t differing = 0;
  double base = 0;
  double candidate = 0;
  /// Unset where the tasks differ and lie in one cluster. Its inference is the gate's, with the seeds'
  /// spread.
  std::optional<Difference> difference;
  /// That interval without the seeds' spread.
  Inference task_interval;
  /// The tasks' share of the error, as wide as their interval implies.
  VarianceTerm task_error;
  /// A term for each side that has several training seeds.
  std::vector<VarianceTerm> seed_errors;
  /// The part of the tasks' share that more repeats would shrink, where repeats show it.
  std::optional<double> repeat_variance;
  int repeats = 1;
  std::size_t missing = 0;
  Failures base_failures;
  Failures candidate_failures;
  /// The least and the most that the difference could be, with the missing episodes.
  std::optional<std::array<double, 2>> bounds;
  /// Those that differ, from the largest loss to the largest gain.
  std::vector<Mover> movers;

  // Set by the gate.
  /// The margin that was stated, or else the metric's usual one.
  double aimed_margin = 0;
  /// What takes its place where it decides nothing. It is wider only where no margin was stated.
  double fallback_margin = 0;
  /// The one of those two that the verdict is for.
  double margin = 0;
  double p_adjusted = 1;
  Verdict verdict = Verdict::kInconclusive;

  [[nodiscard]] double se() const;
  /// The difference, with the sign that makes a gain positive.
  [[nodiscard]] double gain() const { return higher_is_better ? candidate - base : base - candidate; }
  /// The same for the worse end of its interval.
  [[nodiscard]] double least_gain() const {
    return higher_is_better ? difference->inference.low : -difference->inference.high;
  }
  /// The candidate mostly failed, as the base did not, and gained nothing. Where the base scores little, the
  /// scores alone would not show that.
  [[nodiscard]] bool is_broken() const {
    return candidate_failures.are_most() && !base_failures.are_most() && gain() <= 0;
  }
  /// Whether even the better end of its interval is a loss.
  [[nodiscard]] bool rules_out_gain() const {
    return higher_is_better ? difference->inference.high < 0 : difference->inference.low > 0;
  }
  [[nodiscard]] std::string label() const;
};

/// Every metric that some episode has.
std::set<std::string> metrics_of(const Side& side);

/// Repeats, and then training seeds, are averaged within a task.
Comparison compare(const Matchup& matchup, const std::string& metric);

}  // namespace querist
