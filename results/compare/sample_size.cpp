#include "results/compare/sample_size.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "harness/core/metric.hpp"
#include "harness/core/numbers.hpp"

namespace querist {
namespace {

/// How many standard errors a difference must be, for the 5% test to detect it four times in five.
double detection_distance() {
  constexpr double kNormal = std::numeric_limits<double>::infinity();
  return t_quantile(kNormal, 1 - (kAlpha / 2)) + t_quantile(kNormal, 0.8);
}

std::optional<std::size_t> count_from(double needed) {
  constexpr double kBeyondReach = 1e12;
  return needed < kBeyondReach ? std::optional(static_cast<std::size_t>(std::ceil(needed))) : std::nullopt;
}

/// Whether `growth` times the tasks would rule out the margin, or else 0.
bool would_settle(const Comparison& comparison, double growth) {
  const Difference& difference = *comparison.difference;
  const auto noise = [&](double task_variance) {
    return detection_distance() *
           std::sqrt((task_variance / growth) + combined(comparison.seed_errors).variance);
  };
  // Where nothing differs, n clusters leave 1 - (alpha / 2)^(1 / n) of the range open.
  const double open_share = std::min(difference.resolution / difference.limit, 1.0);
  const double resolution = difference.limit * (1 - std::pow(1 - open_share, 1 / growth));
  return resolution + noise(difference.tasks.variance) <= comparison.gain() + comparison.target_margin ||
         noise(comparison.task_error.variance) <= -comparison.gain();
}

}  // namespace

// The allowance for noise is capped, because a sample of a few tasks with a real loss looks noisy too.
double supported_margin(const Comparison& comparison) {
  constexpr double kMostUsualMargins = 10;
  if (!comparison.difference) {
    return 0;
  }
  const Difference& difference = *comparison.difference;
  const double se = std::sqrt(difference.tasks.variance + combined(comparison.seed_errors).variance);
  const double noise =
      std::min(detection_distance() * se, kMostUsualMargins * traits_of(comparison.metric).margin);
  return std::min(std::max(comparison.gain() - comparison.least_gain(), difference.resolution + noise),
                  difference.limit);
}

SampleSize sample_size_for(const Comparison& comparison, double size, double power) {
  std::vector<VarianceTerm> terms = comparison.seed_errors;
  terms.push_back(comparison.task_error);
  const VarianceTerm total = combined(terms);
  const double tasks = comparison.task_error.variance;
  const double seeds = combined(comparison.seed_errors).variance;
  SampleSize size_needed{
      .detectable =
          (t_quantile(total.df, 1 - (kAlpha / 2)) + t_quantile(total.df, power)) * std::sqrt(total.variance),
      .tasks =
          count_from(static_cast<double>(comparison.tasks) * sample_size_factor(size, power, tasks, seeds))};
  if (comparison.repeat_variance) {
    const double noise = std::min(*comparison.repeat_variance, tasks);
    size_needed.repeats = count_from(
        std::max(1.0, comparison.repeats * sample_size_factor(size, power, noise, seeds + tasks - noise)));
  }
  return size_needed;
}

std::optional<std::size_t> more_tasks_to_settle(const Comparison& comparison) {
  if (comparison.verdict != Verdict::kInconclusive || !comparison.difference || !comparison.manifest) {
    return std::nullopt;
  }
  const std::size_t chosen = comparison.shared_tasks;
  const auto counts =
      std::views::iota(chosen + 1, std::max(comparison.manifest->tasks_available, chosen) + 1);
  const auto enough = std::ranges::partition_point(
      counts, [&](std::size_t count) { return !would_settle(comparison, ratio(count, chosen)); });
  return enough == counts.end() ? std::nullopt : std::optional(*enough - chosen);
}

}  // namespace querist
