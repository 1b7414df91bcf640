#pragma once

#include <array>
#include <optional>
#include <span>

#include "metrics/stats/clustered.hpp"

// How far two raters, or two rankings, agree.
namespace querist {

/// Cohen's kappa, from the summed cells of confusion.hpp. It is 0 where both raters always say the same
/// thing.
double cohens_kappa(std::span<const double> cells);

/// Kendall's tau-b between two scores of the same items. There is none where either is constant.
std::optional<double> kendalls_tau(std::span<const double> first, std::span<const double> second);

struct TauEstimate {
  double value = 0;
  /// The 95% interval. Unset with under 10 clusters, whose resamples are too much alike.
  std::optional<std::array<double, 2>> interval;
};

/// Kendall's tau-b between the items' total scores in two settings, with an interval from a
/// bootstrap by cluster. A cluster's sums are each item's in the first setting, and then each one's in the
/// second. There is none where all items tie in either setting.
std::optional<TauEstimate> bootstrap_tau(std::span<const ClusterSum> clusters);

}  // namespace querist
