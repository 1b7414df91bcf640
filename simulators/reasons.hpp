#pragma once

#include "harness/experiment/catalogs.hpp"
#include "harness/store/run_store.hpp"

namespace querist {

/// A run stores no reasons, so this puts the episode to its user and judge again. Only those that always give
/// the same result can explain themselves. It throws where neither of the run's does.
Reasons reasons_for(const Catalogs& catalogs, const StoredRun& run, const Task& task, const Episode& episode);

}  // namespace querist
