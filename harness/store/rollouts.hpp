#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "harness/store/run_store.hpp"

// The episodes that a training played, kept in its folder for `querist show`. Their files are not named as a
// run's are, so no table or gate can take them for held-out scores.
namespace querist {

constexpr const char* kRolloutsFolder = "rollouts";

/// Keeps one step's episodes, beside the manifest of the world that they were played in. The rollouts of one
/// task become its repeats.
void save_rollouts(const std::filesystem::path& training, const Manifest& manifest, std::size_t step,
                   std::vector<Episode> episodes);

/// The steps whose rollouts a folder holds, in order.
std::vector<std::size_t> steps_with_rollouts(const std::filesystem::path& training);

/// Reads a step's rollouts as if they were a run. Without a step, it reads the last one's.
StoredRun read_rollouts(const std::filesystem::path& training, std::optional<std::size_t> step);

}  // namespace querist
