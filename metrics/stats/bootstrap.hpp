#pragma once

#include <span>
#include <vector>

#include "metrics/stats/clustered.hpp"
#include "metrics/stats/inference.hpp"

// Resampling by cluster. The draws are seeded, and no result depends on the number of threads.
namespace querist {

/// An estimate a' Q' y, where the regressors Q are orthonormal.
struct WildProblem {
  double estimate = 0;
  /// a.
  std::vector<double> direction;
  /// For each column of Q, each cluster's sum of that column times the residuals.
  std::vector<std::vector<double>> scores;
  /// Likewise, of that column times Q a.
  std::vector<std::vector<double>> pulls;
};

/// The wild cluster bootstrap of the t statistic, with the null imposed and the interval found by inverting
/// the test; an end may be infinite. Under 12 clusters it takes Webb's six weights, and else Rademacher's
/// two. It makes 9,999 draws, or every possible one where those are fewer.
Inference wild_bootstrap(const WildProblem& problem);
/// The same for the mean of the first statistic.
Inference wild_bootstrap(std::span<const ClusterSum> clusters);

/// The standard error of a formula on summed statistics, from resampling whole clusters.
double bootstrap_error(std::span<const ClusterSum> clusters, const SumFormula& formula);

}  // namespace querist
