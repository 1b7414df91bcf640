#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/core/episode.hpp"
#include "harness/core/errors.hpp"
#include "harness/io/files.hpp"
#include "results/manifest.hpp"
#include "results/summary.hpp"

namespace querist {

/// A run's folder while it is written. One process holds it at a time, and a kill at any moment loses at
/// most the episodes in flight.
class RunWriter {
 public:
  /// Starts a run, or resumes the same one. A folder that holds another run is refused.
  RunWriter(const std::filesystem::path& folder, const Manifest& manifest);

  /// The manifest of the attempt that started the run, if that was an earlier one.
  [[nodiscard]] const std::optional<Manifest>& earlier() const { return earlier_; }
  [[nodiscard]] bool is_finished() const;

  /// What earlier attempts recorded, in the order of recording.
  [[nodiscard]] std::vector<Episode> recorded() const;

  /// Safe from many threads.
  void append(const Episode& episode);

  /// Frees the folder for another run. For one that has nothing worth keeping.
  void discard();

  /// Rewrites the episodes in this order, and then writes the summary, which marks the run as finished.
  Summary finish(std::span<const Episode> episodes);
  void record_cost(std::optional<double> policy_cost);

 private:
  std::filesystem::path folder_;
  File lock_;
  std::optional<Manifest> earlier_;
  std::mutex mutex_;
  std::optional<File> journal_;
};

struct StoredRun {
  std::filesystem::path folder;
  Manifest manifest;
  std::vector<Episode> episodes;
  /// The episodes that it should have, and has no line for.
  std::size_t unplayed = 0;
  /// The SHA-256 of episodes.jsonl.
  std::string checksum;
  /// Of a served policy's replies, where that is known.
  std::optional<double> policy_cost;
};

struct Unfinished : InputError {
  using InputError::InputError;
};

/// Whether the folder holds a finished run that misses no episode.
bool is_complete(const std::filesystem::path& folder);

/// Refuses a run that is unfinished or has lost episodes.
StoredRun read_run(const std::filesystem::path& folder);

/// Takes an unfinished or damaged one too, with the last line of each episode.
StoredRun read_run_so_far(const std::filesystem::path& folder);

/// False where its summary was written for other episodes than it now has.
bool has_own_episodes(const StoredRun& run);

/// Each path is a run, or a folder with runs somewhere below it.
std::vector<std::filesystem::path> find_runs(std::span<const std::string> paths);

/// The same, where exactly one run is wanted.
std::filesystem::path find_run(const std::string& path);

/// Reads all that `find_runs` finds.
std::vector<StoredRun> read_runs(std::span<const std::string> paths);

}  // namespace querist
