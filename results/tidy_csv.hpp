#pragma once

#include <span>
#include <string>

#include "results/run_store.hpp"

namespace querist {

/// A row for each episode, and a column for each setting, tag and per-episode score.
std::string episodes_csv(std::span<const StoredRun> runs, bool with_text);

/// A row for each run and metric, with its error.
std::string summaries_csv(std::span<const StoredRun> runs);

}  // namespace querist
