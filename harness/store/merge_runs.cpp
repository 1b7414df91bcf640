#include "harness/store/merge_runs.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include "harness/store/merge.hpp"
#include "harness/store/revisions.hpp"
#include "harness/store/run_store.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

/// The shards of each run, by its subfolder in a grid; or of one run, under "".
std::map<std::string, std::vector<fs::path>> sets_of_shards(const std::vector<std::string>& paths) {
  std::vector<fs::path> all;
  std::map<std::string, std::vector<fs::path>> by_name;
  bool names_a_shard = false;
  // One at a time, so that a shard that is named twice is seen twice.
  for (const std::string& path : paths) {
    names_a_shard |= fs::exists(fs::path(path) / kManifestFile);
    for (const fs::path& folder : find_runs({&path, 1})) {
      by_name[folder.filename()].push_back(all.emplace_back(folder));
    }
  }
  // Each shard of a grid has a subfolder of the same name for each cell, which starts with its suite.
  const Settings first = read_manifest(all.front()).settings;
  const bool is_lone_cell =
      first.shard == Shard{} && all.front().filename().string().starts_with(first.suite + "-");
  const bool is_grid = !names_a_shard && (by_name.size() < all.size() || is_lone_cell);
  return is_grid ? by_name : decltype(by_name){{"", all}};
}

/// Every shard is open at once.
void allow_many_files() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void warn_of_mixtures(const Manifest& merged, const std::vector<fs::path>& shards, const Warn& warn) {
  for (const fs::path& folder : shards) {
    const Manifest own = read_manifest(folder);
    warn_of_moved_models(merged.settings, own.settings, warn);
    if (own.version != merged.version) {
      warn(fmt::format("the shards come from Querist {} and {}", merged.version, own.version));
    }
  }
}

}  // namespace

Merged merge_runs(const MergeRequest& request, const Warn& warn) {
  allow_many_files();
  const auto sets = sets_of_shards(request.shards);
  const bool is_grid = !sets.contains("");
  const fs::path out = request.out;
  std::vector<RunResult> results;
  fs::path unfinished_grid;
  for (const auto& [name, shards] : sets) {
    try {
      results.push_back(merge_shards(shards, is_grid ? out / name : out, request.threads));
    } catch (const Unfinished& error) {
      throw Outage(error.what());
    }
    warn_of_mixtures(results.back().manifest, shards, warn);
    for (const fs::path& shard : shards) {
      unfinished_grid =
          is_grid && fs::exists(shard.parent_path() / kGridMarker) ? shard.parent_path() : unfinished_grid;
    }
  }
  return {.results = {.runs = std::move(results), .is_grid = is_grid}, .unfinished_grid = unfinished_grid};
}

}  // namespace querist
