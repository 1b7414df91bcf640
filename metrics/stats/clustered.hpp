#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

// Estimates with cluster-robust errors: CR2, with Satterthwaite's degrees of freedom (Bell and McCaffrey
// 2002). Tasks that share a story or an image are not independent, so run summaries and comparisons first sum
// their scores by cluster, and then call these functions. An observation is a list of statistics: one score
// for a mean, or several counts for a formula.
//
//   const std::vector<ClusterSum> clusters{{.count = 2, .sums = {1.0}}, {.count = 3, .sums = {2.0}}};
//   const Estimate mean = clustered_mean(clusters);  // mean.value is 0.6
namespace querist {

/// The observations of one cluster: how many, and the sum of each statistic.
struct ClusterSum {
  std::size_t count = 0;
  std::vector<double> sums;

  void add(std::span<const double> statistics);
};

ClusterSum total_of(std::span<const ClusterSum> clusters);
/// The variance with n - 1 in its denominator. Needs at least two values.
double sample_variance(std::span<const double> values);

struct Uncertainty {
  double se = 0;
  double df = 0;
  /// The ends of the 95% interval.
  double low = 0;
  double high = 0;
  /// The ends are Gaffke's bounds, and so do not follow from `se` and `df`.
  bool is_gaffke = false;
};

struct Estimate {
  double value = 0;
  /// Unset with only one cluster, which says nothing about the spread.
  std::optional<Uncertainty> uncertainty;
  std::size_t count = 0;
  std::size_t clusters = 0;
};

/// The mean of the first statistic. Needs at least one cluster, and no empty one.
Estimate clustered_mean(std::span<const ClusterSum> clusters);

using SumFormula = std::function<double(std::span<const double>)>;

/// The formula's partial derivative by each of the sums, from central differences.
std::vector<double> gradient_of(const SumFormula& formula, std::span<const double> sums);

/// Estimates a formula on summed counts, such as corpus BLEU. The error comes from the delta method.
Estimate clustered_formula(std::span<const ClusterSum> clusters, const SumFormula& formula);

/// The skewness of the sampling distribution of the first statistic's mean. A t interval assumes that it is
/// near 0.
double skewness_of_mean(std::span<const ClusterSum> clusters, double mean);

}  // namespace querist
