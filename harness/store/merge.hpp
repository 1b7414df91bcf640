#pragma once

#include <filesystem>
#include <span>

#include "harness/core/errors.hpp"
#include "harness/store/run_result.hpp"

namespace querist {

/// Joins all the shards of one run into the files that the run would have had unsharded. Refuses shards that
/// are missing, doubled, foreign, unfinished or altered.
RunResult merge_shards(std::span<const std::filesystem::path> folders, const std::filesystem::path& out,
                       int threads);

}  // namespace querist
