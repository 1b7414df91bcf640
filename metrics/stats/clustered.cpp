#include "metrics/stats/clustered.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "metrics/stats/inference.hpp"

namespace querist {
namespace {

/// With an intercept alone, a cluster's leverage is its share of the observations, and both the CR2
/// variance and its degrees of freedom have closed forms.
Estimate linear_estimate(std::span<const ClusterSum> clusters, const ClusterSum& total, double value,
                         std::span<const double> gradient) {
  Estimate estimate{.value = value, .count = total.count, .clusters = clusters.size()};
  if (clusters.size() < 2) {
    return estimate;
  }
  double variance = 0;
  double squares = 0;
  double earlier_weights = 0;
  for (const ClusterSum& cluster : clusters) {
    const double share = static_cast<double>(cluster.count) / static_cast<double>(total.count);
    double residual = 0;
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      residual += gradient[i] * (cluster.sums[i] - (share * total.sums[i]));
    }
    variance += residual * residual / (1 - share);
    const double weight = share * share / (1 - share);
    squares += (share * share) + (2 * weight * earlier_weights);
    earlier_weights += weight;
  }
  const double se = std::sqrt(variance);
  const double df = 1 / squares;
  const double reach = margin_of_error(se, df);
  estimate.uncertainty = {.se = se, .df = df, .low = value - reach, .high = value + reach};
  return estimate;
}

}  // namespace

void ClusterSum::add(std::span<const double> statistics) {
  ++count;
  sums.resize(std::max(sums.size(), statistics.size()));
  for (std::size_t i = 0; i < statistics.size(); ++i) {
    sums[i] += statistics[i];
  }
}

ClusterSum total_of(std::span<const ClusterSum> clusters) {
  ClusterSum total;
  std::size_t count = 0;
  for (const ClusterSum& cluster : clusters) {
    total.add(cluster.sums);
    count += cluster.count;
  }
  total.count = count;
  return total;
}

double sample_variance(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  return std::accumulate(values.begin(), values.end(), 0.0,
                         [&](double sum, double value) { return sum + ((value - mean) * (value - mean)); }) /
         (count - 1);
}

Estimate clustered_mean(std::span<const ClusterSum> clusters) {
  const ClusterSum total = total_of(clusters);
  const auto count = static_cast<double>(total.count);
  return linear_estimate(clusters, total, total.sums.at(0) / count, std::vector{1 / count});
}

std::vector<double> gradient_of(const SumFormula& formula, std::span<const double> sums) {
  std::vector<double> gradient(sums.size());
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    // A count that sums to 0 is 0 in every cluster, so its slope plays no part.
    if (const double step = sums[i] * 1e-6; step != 0) {
      std::vector<double> above(sums.begin(), sums.end());
      std::vector<double> below = above;
      above[i] += step;
      below[i] -= step;
      gradient[i] = (formula(above) - formula(below)) / (2 * step);
    }
  }
  return gradient;
}

Estimate clustered_formula(std::span<const ClusterSum> clusters, const SumFormula& formula) {
  const ClusterSum total = total_of(clusters);
  return linear_estimate(clusters, total, formula(total.sums), gradient_of(formula, total.sums));
}

double skewness_of_mean(std::span<const ClusterSum> clusters, double mean) {
  double squares = 0;
  double cubes = 0;
  for (const ClusterSum& cluster : clusters) {
    const double residual = cluster.sums[0] - (mean * static_cast<double>(cluster.count));
    squares += residual * residual;
    cubes += residual * residual * residual;
  }
  return squares > 0 ? cubes / std::pow(squares, 1.5) : 0;
}

}  // namespace querist
