#include "results/compare/pool.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>

#include "harness/core/numbers.hpp"

namespace querist {
namespace {

/// The comparisons of each suite, one for each of its conditions.
class Suites {
 public:
  using Figure = std::function<double(const Comparison&)>;

  explicit Suites(std::span<const Comparison> comparisons) {
    for (const Comparison& part : comparisons) {
      parts_[part.suite].push_back(&part);
    }
  }

  /// Each suite's share of the mean of a figure.
  [[nodiscard]] std::vector<double> shares(const Figure& figure) const {
    std::vector<double> found;
    for (const auto& [suite, parts] : parts_) {
      double& share = found.emplace_back();
      for (const Comparison* part : parts) {
        share += ratio(figure(*part), parts_.size() * parts.size());
      }
    }
    return found;
  }

  [[nodiscard]] double mean(const Figure& figure) const {
    double sum = 0;
    std::ranges::for_each(shares(figure), [&](double share) { sum += share; });
    return sum;
  }

  /// The mean's error, from its parts' errors. Suites have independent tasks, so theirs add in squares. A
  /// suite's conditions share their tasks, so theirs add as they are, which is the most that any correlation
  /// allows.
  [[nodiscard]] double error(const Figure& own_error) const {
    double total = 0;
    std::ranges::for_each(shares(own_error), [&](double share) { total = std::hypot(total, share); });
    return total;
  }

  /// One comparison of each suite.
  [[nodiscard]] std::vector<const Comparison*> firsts() const {
    std::vector<const Comparison*> found;
    std::ranges::for_each(parts_, [&](const auto& suite) { found.push_back(suite.second.front()); });
    return found;
  }

 private:
  std::map<std::string, std::vector<const Comparison*>> parts_;
};

/// Each end of the interval combines the parts' distances to that end (Zou and Donner's method), so it keeps
/// their allowance for unseen clusters.
Inference pooled_interval(const Suites& suites, double value) {
  constexpr double kNormal = std::numeric_limits<double>::infinity();
  const double below =
      suites.error([](const Comparison& part) { return part.difference->value - part.task_interval.low; });
  const double above =
      suites.error([](const Comparison& part) { return part.task_interval.high - part.difference->value; });
  const double se = (value < 0 ? above : below) / t_quantile(kNormal, 1 - (kAlpha / 2));
  return {
      .low = value - below, .high = value + above, .p = t_inference(value, std::max(se, 1e-12), kNormal).p};
}

/// All suites share the training seeds, so the seeds' errors add as they are.
std::vector<VarianceTerm> pooled_seed_errors(const Suites& suites, std::span<const Comparison> parts) {
  const double error =
      suites.mean([](const Comparison& part) { return std::sqrt(combined(part.seed_errors).variance); });
  double df = std::numeric_limits<double>::infinity();
  for (const Comparison& part : parts) {
    const VarianceTerm seeds = combined(part.seed_errors);
    df = seeds.variance > 0 ? std::min(df, seeds.df) : df;
  }
  return std::vector<VarianceTerm>(error > 0 ? 1 : 0, {.variance = error * error, .df = df});
}

}  // namespace

Comparison pool(std::span<const Comparison> comparisons, const std::string& metric) {
  const Suites suites(comparisons);
  Comparison found{.suite = "pooled",
                   .metric = metric,
                   .higher_is_better = comparisons.front().higher_is_better,
                   .base = suites.mean(&Comparison::base),
                   .candidate = suites.mean(&Comparison::candidate),
                   .target_margin = suites.mean(&Comparison::target_margin),
                   .fallback_margin = suites.mean(&Comparison::fallback_margin)};
  for (const Comparison& part : comparisons) {
    found.missing += part.missing;
    found.differing += part.differing;
    found.base_failures = part.base_failures.are_most() ? part.base_failures : found.base_failures;
  }
  const std::vector<double> errors =
      suites.shares([](const Comparison& part) { return std::sqrt(part.task_error.variance); });
  std::vector<VarianceTerm> terms;
  for (const Comparison* part : suites.firsts()) {
    terms.push_back({.variance = std::pow(errors[terms.size()], 2), .df = part->task_error.df});
    found.tasks += part->tasks;
    found.clusters += part->clusters;
  }
  if (!std::ranges::all_of(comparisons, [](const Comparison& part) { return part.difference.has_value(); })) {
    found.tasks = std::ranges::min(comparisons, {}, &Comparison::tasks).tasks == 0 ? 0 : found.tasks;
    return found;
  }
  found.task_error = combined(terms);
  if (found.task_error.variance == 0) {
    found.difference = {.method = "identical"};
    return found;
  }
  found.seed_errors = pooled_seed_errors(suites, comparisons);
  found.task_interval = pooled_interval(suites, found.candidate - found.base);
  found.difference = {.value = found.candidate - found.base,
                      .inference = found.task_interval,
                      .tasks = found.task_error,
                      .method = found.seed_errors.empty() ? "pooled" : "pooled+seeds",
                      .sure = {.low = found.task_interval.low, .high = found.task_interval.high},
                      .limit = suites.mean([](const Comparison& part) { return part.difference->limit; })};
  found.difference->inference = for_gate(*found.difference, found.higher_is_better, found.seed_errors);
  return found;
}

}  // namespace querist
