#pragma once

#include <span>
#include <vector>

#include "metrics/stats/clustered.hpp"

// Gaffke's bounds on a mean of limited scores. They assume nothing about the scores' shape, because they
// allow for one more cluster, not in the sample, that is as bad or as good as can be. For 0s and 1s they are
// Clopper and Pearson's.
namespace querist {

/// One cluster's part of a ratio. For a mean, `sum` adds up its scores and `weight` counts them.
struct ClusterRatio {
  double sum = 0;
  double weight = 1;

  auto operator<=>(const ClusterRatio&) const = default;
};

/// Returns each cluster's portion of the mean of the first statistic.
std::vector<ClusterRatio> portions_of(std::span<const ClusterSum> clusters);

struct Interval {
  double low = 0;
  double high = 0;
};

class GaffkeBounds {
 public:
  /// `range` holds every value that the ratio could take. The unseen cluster weighs as much as the heaviest
  /// one in the sample.
  GaffkeBounds(std::vector<ClusterRatio> portions, Interval range);

  /// The 95% interval: each end errs at most 2.5% of the time.
  [[nodiscard]] Interval interval() const;
  /// The two-sided p-value against a ratio of 0.
  [[nodiscard]] double p_value() const;

 private:
  /// Equal portions, and how many there are of them.
  struct Kind {
    ClusterRatio portion;
    double copies = 1;
  };

  /// The chance that the lower bound's pivot is at most `ratio`, as a normal quantile. A `sign` of -1 negates
  /// every score first, and so serves the upper bound.
  [[nodiscard]] double quantile_at(double ratio, double sign) const;
  [[nodiscard]] double lower_bound(double sign) const;

  std::vector<Kind> kinds_;
  Interval range_;
  double heaviest_ = 0;
};

}  // namespace querist
