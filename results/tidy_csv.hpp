#pragma once

#include <functional>
#include <span>
#include <string>

#include "results/run_store.hpp"

namespace querist {

/// A row as named cells. Rows of one table have the same names in the same order.
using Cells = std::vector<std::pair<std::string, std::string>>;

/// A row for each episode, and a column for each setting, tag, per-episode score and measure of the dialogue.
void for_each_episode_row(std::span<const StoredRun> runs, bool with_text,
                          const std::function<void(const Cells&)>& visit);
std::string episodes_csv(std::span<const StoredRun> runs, bool with_text);

/// A row for each run and metric, with its error.
std::string summaries_csv(std::span<const StoredRun> runs);

}  // namespace querist
