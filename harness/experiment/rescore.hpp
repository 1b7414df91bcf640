#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/experiment/observer.hpp"
#include "harness/experiment/reopen.hpp"
#include "harness/store/run_result.hpp"

namespace querist {

/// The fields are the flags of `querist rescore`.
struct RescoreRequest {
  std::vector<std::string> runs;
  Rescoring changes;
  /// With none, each run is scored in place, which allows no change to its signature.
  std::string out;
  bool resume = false;
  std::optional<double> max_cost;
  int threads = 0;
};

/// Scores recorded dialogues again. No policy or user is asked anything.
RunResults rescore_runs(const Catalogs& catalogs, const RescoreRequest& request, const Observer& observer);

}  // namespace querist
