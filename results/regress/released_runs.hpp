#pragma once

#include <filesystem>
#include <vector>

#include "harness/store/run_store.hpp"

namespace querist {

/// The results that Learning to Clarify released, in or below a folder, as runs. Each is a folder
/// MODE-asking/PATIENCE/.../MODEL with episodes.jsonl and judgments.jsonl.
std::vector<StoredRun> read_released_runs(const std::filesystem::path& root);

}  // namespace querist
