#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/experiment/catalogs.hpp"
#include "harness/experiment/experiment.hpp"
#include "harness/store/reuse.hpp"

namespace querist {

/// What to run. The fields are the flags that `querist run` and `querist submit` share.
struct GridRequest {
  /// The path of an experiment file, or nothing.
  std::string experiment;
  Axes axes;
  /// Each is PART.OPTION=VALUE.
  std::vector<std::string> options;
  /// Each is KEY=VALUE.
  std::vector<std::string> tags;
  std::string out;
  int threads = 0;
  int concurrency = 0;
  Reuse reuse;
  std::optional<double> max_cost;
  bool retry_failed = false;
};

struct Grid {
  /// The request's folder, threads and concurrency are applied to it.
  Experiment experiment;
  /// The cells are checked, complete and distinct.
  std::vector<Cell> cells;
  /// False for one run that is given by flags alone.
  bool has_subfolders = false;
};

/// Checks every cell, so that a mistake in the last one shows before the first is run.
Grid grid_of(const Catalogs& catalogs, const GridRequest& request, const Warn& warn);

}  // namespace querist
