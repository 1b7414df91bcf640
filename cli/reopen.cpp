#include "cli/reopen.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/checkpoints.hpp"
#include "harness/core/keys.hpp"

namespace querist {

namespace fs = std::filesystem;

namespace {

void check_data(const StoredRun& run, const Stage& stage) {
  if (stage.manifest.data_fingerprint != run.manifest.data_fingerprint) {
    throw InputError(fmt::format("{}: {} is not the data that this run used; give that with --data",
                                 run.folder.string(), stage.manifest.settings.data));
  }
}

}  // namespace

Settings changed_settings(const Catalogs& catalogs, const Manifest& manifest, const Rescoring& changes) {
  Settings settings = manifest.settings;
  settings.options.insert(manifest.operation.begin(), manifest.operation.end());
  for (const auto& [role, wanted] : changes.parts) {
    Spec& spec = settings.*find_role(role)->spec;
    if (!wanted.empty() && wanted != spec.text()) {
      spec = wanted == "none" && find_role(role)->is_optional() ? "" : without_keys("--" + role, wanted);
      drop_options(settings.options, role);
    } else if (is_checkpoint(wanted)) {
      // A checkpoint that is named again is the one that lies there now.
      settings.options.erase(role + ".revision");
    }
  }
  if (changes.data.empty() && settings.split == kFileSplit && !fs::exists(settings.data)) {
    throw InputError(fmt::format("the run's data was at {}; give its place now with --data", settings.data));
  }
  if (settings.split != kSampleSplit && (!changes.data.empty() || !fs::exists(settings.data))) {
    settings.data = changes.data;
  }
  const auto available = available_options(catalogs, settings);
  for (const auto& [axis, values] : given_flags({}, changes.options)) {
    const std::string key = axis.substr(axis.find('.') + 1);
    const Role* role = find_role(part_of_option(key));
    if (available.contains(key) && !available.at(key).scoring_only && !available.at(key).operational &&
        (role == nullptr || !role->only_scores)) {
      throw InputError(fmt::format("{} bears on the dialogues, so changing it needs a new run", key));
    }
    settings.options[key] = without_keys("--set " + key, values.back());
  }
  return complete(catalogs, settings);
}

Reopened reopen(const Catalogs& catalogs, const fs::path& folder, const Rescoring& changes,
                const Warn& warn) {
  Reopened opened{.run = read_run_to_rescore(folder)};
  Settings settings = changed_settings(catalogs, opened.run.manifest, changes);
  pin_checkpoints(settings, warn);
  // The dialogues were played under the run's own rules, but any ROUGE is computed anew.
  Rules rules = opened.run.manifest.rules;
  rules.unicode_rouge = true;
  opened.stage = make_stage(catalogs, settings, warn, rules);
  check_data(opened.run, opened.stage);
  const std::vector<Task>& tasks = opened.stage.world.suite.tasks;
  std::map<std::string_view, std::size_t> positions;
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    positions[tasks[at].id] = at;
  }
  for (const Episode& episode : opened.run.episodes) {
    const auto found = positions.find(episode.task);
    if (found == positions.end() || !fits(episode, tasks[found->second])) {
      throw InputError(fmt::format("{}: the episode of task {} does not belong to this data", folder.string(),
                                   quote(episode.task)));
    }
    opened.positions.push_back(found->second);
  }
  return opened;
}

std::vector<Task> tasks_of(const Catalogs& catalogs, const StoredRun& run, const std::string& data) {
  const Settings& stored = run.manifest.settings;
  Manifest bare{.settings = {.suite = stored.suite,
                             .data = stored.data,
                             .split = stored.split,
                             .options = stored.options,
                             .encoding = stored.encoding}};
  std::erase_if(bare.settings.options,
                [](const auto& option) { return part_of_option(option.first) != "suite"; });
  Stage stage =
      make_stage(catalogs, changed_settings(catalogs, bare, {.data = data}), [](const std::string&) {});
  check_data(run, stage);
  return std::move(stage.world.suite.tasks);
}

}  // namespace querist
