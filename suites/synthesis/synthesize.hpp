#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/experiment/catalogs.hpp"
#include "harness/experiment/experiment.hpp"
#include "harness/experiment/observer.hpp"

namespace querist {

/// The fields are the flags of `querist synth`.
struct SynthRequest {
  std::string model;
  Axes axes;
  std::vector<std::string> options;
  std::string out;
  bool resume = false;
  std::optional<double> max_cost;
  int concurrency = 0;
};

struct Synthesis {
  /// The text of the report, which is also stored beside the instances.
  std::string report;
  /// The sources that an outage left out.
  std::size_t missing = 0;
  /// The instances are written only where none is missing, and there is at least one.
  bool has_file = false;
  std::map<std::string, models::Usage> usage;
};

/// Has a model write instances for docci or movielens.
Synthesis synthesize(const Catalogs& catalogs, const SynthRequest& request, const Observer& observer);

}  // namespace querist
