#pragma once

#include <span>
#include <string>

#include "harness/experiment/catalogs.hpp"
#include "results/report/plots.hpp"

namespace querist {

/// Loads the tasks behind the runs' episodes. `data` may say where they are now. A run can be read without
/// its data, so data that is not at hand is only a warning.
TaskIndex load_tasks(const Catalogs& catalogs, std::span<const StoredRun> runs, const std::string& data,
                     const Warn& warn);

}  // namespace querist
