#pragma once

#include "cli/commands.hpp"
#include "library/built_in.hpp"

namespace querist {

struct Grid {
  /// With the flags for its folder and its pace applied.
  Experiment experiment;
  /// Checked, complete and distinct.
  std::vector<Cell> cells;
  /// False for one run that is given by flags alone.
  bool has_subfolders = false;
};

Grid grid_of(const Catalogs& catalogs, const GridArguments& arguments);

}  // namespace querist
