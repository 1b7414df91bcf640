#include "results/merge.hpp"

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/revisions.hpp"
#include "results/run_store.hpp"

namespace querist {

Exit merge_command(const MergeArguments& arguments) {
  std::vector<std::filesystem::path> all;
  std::map<std::string, std::vector<std::filesystem::path>> by_name;
  bool names_a_shard = false;
  // One at a time, so that a shard that is named twice is seen twice.
  for (const std::string& path : arguments.shards) {
    names_a_shard |= std::filesystem::exists(std::filesystem::path(path) / kManifestFile);
    for (const std::filesystem::path& folder : find_runs({&path, 1})) {
      by_name[folder.filename()].push_back(all.emplace_back(folder));
    }
  }
  // Each shard of a grid has a subfolder of the same name for each cell.
  const auto shard_count = read_manifest(all.front()).settings.shard.value_or(Shard{}).count;
  const bool is_grid = !names_a_shard && (by_name.size() < all.size() || shard_count == 1);
  if (!is_grid) {
    by_name = {{"", all}};
  }
  const Warn warn = make_warner();
  std::vector<RunResult> results;
  for (const auto& [name, folders] : by_name) {
    const std::filesystem::path out = arguments.out;
    try {
      results.push_back(merge_shards(folders, is_grid ? out / name : out, arguments.threads));
    } catch (const Unfinished& error) {
      throw Outage(error.what());
    }
    for (const std::filesystem::path& folder : folders) {
      warn_of_moved_models(results.back().manifest.settings, read_manifest(folder).settings, warn);
    }
  }
  return report(results, is_grid, arguments.json);
}

}  // namespace querist
