#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "results/episodes/columns.hpp"

// Writes a run as a log of Inspect AI, in version 2 of its JSON format, an episode at a time.
namespace querist {

/// The file's name. Inspect lists a JSON log only if its name starts with a time.
std::string inspect_log_name(const StoredRun& run);

/// `columns` are those of `episode_columns`, for the same tasks.
void write_inspect_log(const StoredRun& run, const TaskIndex& tasks, const EpisodeColumns& columns,
                       const std::function<void(std::string_view)>& write);

}  // namespace querist
