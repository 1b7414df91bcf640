#include "harness/store/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/core/metric.hpp"
#include "metrics/stats/gaffke.hpp"

namespace querist {
namespace {

/// Where a metric has no limit, an unseen cluster may lie one unit beyond the most extreme one seen.
Interval bounds_of_mean(const MetricTraits& traits, std::span<const ClusterSum> clusters) {
  std::vector<ClusterRatio> portions = portions_of(clusters);
  const auto mean = [](const ClusterRatio& portion) { return portion.sum / portion.weight; };
  const auto [lowest, highest] = std::ranges::minmax(portions, {}, mean);
  const Interval range{.low = std::isfinite(traits.least) ? traits.least : mean(lowest) - 1,
                       .high = std::isfinite(traits.most) ? traits.most : mean(highest) + 1};
  return GaffkeBounds(std::move(portions), range).interval();
}

/// A precision rests only on the episodes that asked, so each ratio is bounded on its own denominator.
Interval bounds_of_ratios(std::span<const CellRatio> ratios, std::span<const ClusterSum> clusters) {
  Interval mean;
  for (const CellRatio& ratio : ratios) {
    std::vector<ClusterRatio> portions;
    for (const ClusterSum& cluster : clusters) {
      const auto weighted = [&](std::span<const double> weights) {
        return std::inner_product(weights.begin(), weights.end(), cluster.sums.begin(), 0.0);
      };
      portions.push_back({.sum = weighted(ratio.numerator), .weight = weighted(ratio.denominator)});
    }
    const Interval own = GaffkeBounds(std::move(portions), {.low = 0, .high = 1}).interval();
    mean.low += own.low / static_cast<double>(ratios.size());
    mean.high += own.high / static_cast<double>(ratios.size());
  }
  return mean;
}

/// The clusters of a mean that has the formula's value and, to first order, its error.
std::vector<ClusterSum> linearised(const SumFormula& formula, std::span<const ClusterSum> clusters) {
  const ClusterSum total = total_of(clusters);
  const double value = formula(total.sums);
  const std::vector<double> gradient = gradient_of(formula, total.sums);
  std::vector<ClusterSum> means;
  for (const ClusterSum& cluster : clusters) {
    const auto count = static_cast<double>(cluster.count);
    double sum = count * value;
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      sum += gradient[i] * ((static_cast<double>(total.count) * cluster.sums[i]) - (count * total.sums[i]));
    }
    means.push_back({.count = cluster.count, .sums = {sum}});
  }
  return means;
}

Interval gaffke_interval(const std::string& metric, std::span<const ClusterSum> clusters) {
  const PooledMetric* pooled = find_pooled_metric(metric);
  if (pooled == nullptr) {
    return bounds_of_mean(traits_of(metric), clusters);
  }
  return pooled->ratios.empty() ? bounds_of_mean(traits_of(metric), linearised(pooled->formula, clusters))
                                : bounds_of_ratios(pooled->ratios, clusters);
}

bool t_misleads(const std::string& metric, const Estimate& estimate, std::span<const ClusterSum> clusters) {
  // For a share, this is about where fewer than 15 clusters stand on the rarer side.
  constexpr double kMostSkew = 0.25;
  const MetricTraits traits = traits_of(metric);
  const Uncertainty& error = estimate.uncertainty.value();
  if (error.se <= 1e-6 * std::max(1.0, std::abs(estimate.value)) || error.low < traits.least ||
      error.high > traits.most) {
    return true;
  }
  return find_pooled_metric(metric) == nullptr &&
         std::abs(skewness_of_mean(clusters, estimate.value)) > kMostSkew;
}

}  // namespace

Estimate t_estimate(const std::string& metric, std::span<const ClusterSum> clusters) {
  const PooledMetric* pooled = find_pooled_metric(metric);
  return pooled == nullptr ? clustered_mean(clusters) : clustered_formula(clusters, pooled->formula);
}

Estimate bounded_estimate(const std::string& metric, std::span<const ClusterSum> clusters) {
  Estimate estimate = t_estimate(metric, clusters);
  if (estimate.uncertainty && t_misleads(metric, estimate, clusters)) {
    const Interval bounds = gaffke_interval(metric, clusters);
    estimate.uncertainty->low = bounds.low;
    estimate.uncertainty->high = bounds.high;
    estimate.uncertainty->is_gaffke = true;
  }
  return estimate;
}

}  // namespace querist
