#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <span>

#include "harness/models/price.hpp"
#include "harness/store/journal.hpp"
#include "harness/store/manifest.hpp"
#include "harness/store/summary.hpp"
#include "harness/store/work_folder.hpp"

namespace querist {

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

  /// Records an episode. Safe from many threads.
  LinePlace append(const Episode& episode);

  /// Frees the folder for another run, where this one has nothing worth keeping.
  void discard();

  /// Rewrites the episodes in this order, and then writes the summary, which marks the run as finished.
  /// `line_at` is called from many threads.
  Summary finish(std::size_t count, int threads, const std::function<EpisodeLine(std::size_t)>& line_at);
  Summary finish(std::span<const Episode> episodes, int threads = 0);
  void record_cost(std::optional<double> policy_cost);
  /// Records the new manifest of a run that was scored again in place.
  void replace_manifest(const Manifest& manifest);

 private:
  FolderClaim claim_for(const Manifest& manifest);

  std::filesystem::path folder_;
  Rules rules_;
  std::optional<Manifest> earlier_;
  WorkFolder claim_;
  std::once_flag reopened_;
  Journal journal_;
};

/// What the policy's replies cost at its prices, if it has any, whether they were paid for now or reused.
std::optional<double> policy_cost(const Manifest& manifest,
                                  const std::function<std::optional<models::Tokens>()>& count_tokens);

}  // namespace querist
