#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/core/episode.hpp"
#include "harness/core/errors.hpp"
#include "harness/io/folder_lock.hpp"
#include "harness/models/chat.hpp"
#include "harness/store/journal.hpp"
#include "harness/store/manifest.hpp"
#include "harness/store/summary.hpp"

namespace querist {

constexpr const char* kManifestFile = "manifest.json";
constexpr const char* kEpisodesFile = "episodes.jsonl";
/// Stands in a grid's folder until all its runs are complete.
constexpr const char* kGridMarker = "unfinished";
/// Why a run's lock cannot be had.
constexpr const char* kRunIsInUse = "another querist is writing this run";

/// A run's folder while it is written. One process holds it at a time, and a kill at any moment loses at
/// most the episodes in flight.
class RunWriter {
 public:
  /// Starts a run, or resumes the same one. A folder that holds another run is refused.
  RunWriter(const std::filesystem::path& folder, const Manifest& manifest);

  /// The manifest of the attempt that started the run, if that was an earlier one.
  [[nodiscard]] const std::optional<Manifest>& earlier() const { return earlier_; }

  /// What has been recorded, in the order of recording.
  Journal& journal() { return journal_; }

  /// Safe from many threads.
  LinePlace append(const Episode& episode);

  /// Frees the folder for another run. For one that has nothing worth keeping.
  void discard();

  /// Rewrites the episodes in this order, and then writes the summary, which marks the run as finished.
  /// `line_at` is called from many threads.
  Summary finish(std::size_t count, int threads, const std::function<EpisodeLine(std::size_t)>& line_at);
  Summary finish(std::span<const Episode> episodes, int threads = 0);
  void record_cost(std::optional<double> policy_cost);
  /// For a run that was scored again in place.
  void replace_manifest(const Manifest& manifest);

 private:
  std::filesystem::path folder_;
  FolderLock lock_;
  Rules rules_;
  std::optional<Manifest> earlier_;
  std::once_flag reopened_;
  Journal journal_;
};

/// What the policy's replies cost at its prices, if it has any, whether they were paid for now or reused.
std::optional<double> policy_cost(const Manifest& manifest,
                                  const std::function<std::optional<models::Tokens>()>& count_tokens);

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

Manifest read_manifest(const std::filesystem::path& folder);

/// Throws an InputError that names each way in which the folder's run is not the wanted one.
void check_is_same_run(const std::filesystem::path& folder, const Manifest& stored, const Manifest& wanted,
                       std::string_view advice);

/// All that Querist may keep in a run's folder.
std::vector<std::filesystem::path> files_of_run(const std::filesystem::path& folder);
/// Removes those, if the folder holds a run, and nothing else.
void remove_run(const std::filesystem::path& folder);
/// Whether it holds any episode or reply that a further attempt would reuse.
bool holds_work(const std::filesystem::path& folder);

bool is_finished(const std::filesystem::path& folder);
/// Until it is finished again, its old scores pass for none. Its episodes stay.
void mark_unfinished(const std::filesystem::path& folder);
/// Of a finished run.
Counts read_counts(const std::filesystem::path& folder);

/// Throws if a finished run has all its episodes, but not as it finished with them.
void check_is_unedited(const std::filesystem::path& folder);

/// Throws unless the run is finished, and still has the episodes that it finished with.
void check_is_as_finished(const std::filesystem::path& folder);

/// Whether the folder holds a finished run that misses no episode.
bool is_complete(const std::filesystem::path& folder);

/// Refuses a shard, and a run that is unfinished, has lost episodes or was edited.
StoredRun read_run(const std::filesystem::path& folder);

/// The same, but takes edited scores, since they are about to be replaced.
StoredRun read_run_to_rescore(const std::filesystem::path& folder);

/// Throws an InputError for a score that no run could have recorded.
void check_scores(const std::filesystem::path& folder, const Manifest& manifest, const Episode& episode);
void check_scores(const StoredRun& run);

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
