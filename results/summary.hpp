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

Summary summarize(std::span<const Episode> episodes);

/// How a metric's error is computed: "cr2" for a mean, "cr2-delta" for a formula on summed counts.
std::string error_method(const std::string& metric);

JsonOutput summary_json(const Summary& summary);

}  // namespace querist
