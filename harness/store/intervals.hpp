#pragma once

#include <span>
#include <string>

#include "metrics/stats/clustered.hpp"

namespace querist {

/// A metric's value and its t interval, from its clusters' statistics.
Estimate t_estimate(const std::string& metric, std::span<const ClusterSum> clusters);

/// A metric's value and its t interval, but with Gaffke's bounds where the t interval would mislead: where it
/// has no width, leaves the metric's range, or rests on a few unusual clusters.
Estimate bounded_estimate(const std::string& metric, std::span<const ClusterSum> clusters);

}  // namespace querist
