#pragma once

#include <map>
#include <span>
#include <string>

#include "harness/core/episode.hpp"
#include "metrics/stats/clustered.hpp"
#include "results/json_output.hpp"

namespace querist {

struct Counts {
  std::size_t tasks = 0;
  std::size_t episodes = 0;
  std::size_t clusters = 0;
  std::size_t policy_errors = 0;
  std::size_t missing = 0;
};

struct Summary {
  Counts counts;
  /// A metric that applies to no episode is left out.
  std::map<std::string, Estimate> metrics;
};

/// Observations by metric and cluster.
class Tally {
 public:
  void add(const std::string& metric, const std::string& cluster, std::span<const double> statistics) {
    sums_[metric][cluster].add(statistics);
  }
  [[nodiscard]] std::map<std::string, Estimate> estimates() const;

 private:
  std::map<std::string, std::map<std::string, ClusterSum>> sums_;
};

/// The least and the most that a mean could be, whatever its missing episodes scored. None without any, or
/// where its scores have no limit.
std::optional<std::array<double, 2>> bounds_of(const std::string& metric, const Estimate& estimate,
                                               std::size_t missing);

Summary summarize(std::span<const Episode> episodes);

/// How a metric's error is computed: "cr2" for a mean, "cr2-delta" for a formula on summed counts.
std::string error_method(const std::string& metric);

JsonOutput summary_json(const Summary& summary);

/// With its interval cut to the values that the metric can take.
std::optional<Uncertainty> clipped(std::optional<Uncertainty> error, const std::string& metric);

}  // namespace querist
