#pragma once

#include <span>
#include <vector>

#include "metrics/stats/clustered.hpp"
#include "metrics/stats/inference.hpp"

// Resampling by cluster. The draws are seeded, and no result depends on the number of threads.
namespace querist {

/// The input of the wild bootstrap, for an estimate of the form a' Q' y. Here y is the outcome, the columns
/// of Q are the orthonormalised regressors, and a is `direction`.
struct WildProblem {
  double estimate = 0;
  /// The vector a, which has a weight for each column of Q.
  std::vector<double> direction;
  /// `scores[j][g]` is the sum, over the rows i of cluster g, of Q[i][j] times the residual of row i.
  std::vector<std::vector<double>> scores;
  /// `pulls[j][g]` is the sum, over the rows i of cluster g, of Q[i][j] times (Q a)[i], which is the weight
  /// of row i in the estimate.
  std::vector<std::vector<double>> pulls;
};

/// The wild cluster bootstrap of the t statistic, with the null imposed and the interval found by inverting
/// the test; an end may be infinite. Under 12 clusters it takes Webb's six weights, and else Rademacher's
/// two. It makes 9,999 draws, or every possible one where those are fewer.
Inference wild_bootstrap(const WildProblem& problem);
/// The wild cluster bootstrap for the mean of the clusters' first statistic.
Inference wild_bootstrap(std::span<const ClusterSum> clusters);

/// Gives that bootstrap's p-value for many samples with one number of clusters, from draws that are made
/// once.
class WildMeanTest {
 public:
  explicit WildMeanTest(std::size_t clusters);

  [[nodiscard]] double p_value(std::span<const ClusterSum> clusters) const;

 private:
  std::size_t draws_ = 0;
  /// For each cluster, its weight in each draw.
  std::vector<std::vector<double>> weights_;
};

/// The formula's value on the summed statistics of each of 9,999 resamples of whole clusters.
std::vector<double> bootstrap_values(std::span<const ClusterSum> clusters, const SumFormula& formula);
/// The standard error of a formula on summed statistics, from resampling whole clusters.
double bootstrap_error(std::span<const ClusterSum> clusters, const SumFormula& formula);

}  // namespace querist
