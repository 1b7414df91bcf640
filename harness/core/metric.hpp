#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/stats/confusion.hpp"

// Every metric is declared once, in the table of metric.cpp. Intervals, gates, leaderboards and `querist
// list` read its direction, range and margin from there. One name means one formula in every suite, so stored
// episodes can be summarised without their suite.
namespace querist {

struct MetricTraits {
  bool higher_is_better = true;
  /// Either end of the range may be infinite.
  double least = 0;
  double most = 1;
  /// The loss that a comparison lets pass, unless it is told otherwise.
  double margin = 0.01;
};

/// The formula of a metric that is no mean, but a function of the sum of its episodes' statistics.
struct PooledMetric {
  /// How many numbers each episode adds to that sum.
  std::size_t statistics;
  double (*formula)(std::span<const double>);
  /// For a score of a yes/no decision, the ratios that it is the mean of.
  std::span<const CellRatio> ratios;
};

struct MetricListing {
  std::string name;
  std::string about;
  MetricTraits traits;
  /// The commands that report it: some of "run", "score" and "audit".
  std::vector<std::string> commands;
};

/// Every metric, with each of its slices, such as `em_clear` and `recovery_k3`.
std::vector<MetricListing> list_metrics();
/// The names of those that one command reports.
std::vector<std::string> metric_names(const std::string& command);

bool is_declared_metric(std::string_view name);

/// A series that is no declared metric, such as a line of a plot, counts as a share from 0 to 1.
MetricTraits traits_of(std::string_view name);

/// Returns null for a metric that is a mean.
const PooledMetric* find_pooled_metric(std::string_view name);

}  // namespace querist
