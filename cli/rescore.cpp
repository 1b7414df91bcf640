#include <fmt/format.h>

#include <algorithm>

#include "cli/assembly.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/reopen.hpp"
#include "cli/revisions.hpp"
#include "cli/runner.hpp"
#include "harness/models/calls.hpp"
#include "results/run_store.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

/// A folder that has been scored into holds the replies of whatever then stood behind the models' names.
void check_earlier_attempt(const RunWriter& writer, const Settings& wanted, const fs::path& out,
                           const Warn& warn) {
  if (is_complete(out)) {
    OptionValues scoring = wanted.options;
    std::erase_if(scoring, [](const auto& option) {
      return option.first.starts_with("policy.") || option.first.starts_with("user.");
    });
    refuse_without_revision(scoring, out);
  }
  if (writer.earlier()) {
    warn_of_moved_models(writer.earlier()->settings, wanted, warn);
  }
}

/// A run's path below the one folder of runs that was given; with several, its name.
fs::path place_below(const fs::path& run, const std::vector<std::string>& given) {
  return given.size() == 1 ? run.lexically_relative(given.front()) : fs::canonical(run).filename();
}

RunResult rescore(const Registry& registry, const fs::path& folder, const fs::path& out,
                  const RescoreArguments& arguments, const std::shared_ptr<models::Purse>& purse,
                  const Warn& warn) {
  Reopened opened = reopen(registry, folder, arguments.changes, warn);
  StoredRun& run = opened.run;
  const World& world = opened.stage.world;
  const Manifest& wanted = opened.stage.manifest;
  // The same name at another address may be other weights, so the old replies are not its own.
  const std::vector<std::string> moved = moved_roles(run.manifest.settings, wanted.settings);
  const bool in_place = fs::exists(out) && fs::equivalent(out, folder);
  if (in_place && (!moved.empty() || wanted.signature != run.manifest.signature ||
                   wanted.measures != run.manifest.measures)) {
    throw InputError(fmt::format(
        "{}: scoring with other settings, prompts or files makes another run; give it a folder with --out",
        folder.string()));
  }
  const std::string split = run.manifest.settings.split;
  run.manifest.settings = wanted.settings;
  run.manifest.settings.split = split;
  run.manifest.operation = wanted.operation;
  run.manifest.signature = wanted.signature;
  run.manifest.measures = wanted.measures;
  run.manifest.version = wanted.version;

  RunWriter writer(out, run.manifest);
  std::size_t there = 0;
  std::size_t alike = 0;
  writer.journal().scan([&](const Episode& episode, LinePlace /*place*/) {
    alike += there < run.episodes.size() && episode.answer == run.episodes[there].answer ? 1U : 0U;
    ++there;
  });
  if (there > 0 && (there != run.episodes.size() || alike != there)) {
    throw InputError(fmt::format("{} holds other episodes. Choose another --out", out.string()));
  }
  models::Calls& calls = *world.calls;
  calls.keep_in(out);
  if (!in_place) {
    check_earlier_attempt(writer, wanted.settings, out, warn);
    calls.take_from(folder, false, moved);
  }
  calls.pay_from(purse);
  check_reference(world, writer);
  work_through(run.episodes.size(), calls, arguments.threads, [&](std::size_t at) {
    Episode& episode = run.episodes[at];
    const bool had_scores = episode.status != Status::kMissing;
    settle_scores(world, opened.task(at), episode);
    // Ending now loses no stored score, and the replies so far are kept for the next try.
    if (episode.unscored && had_scores && in_place) {
      throw Outage(episode.error);
    }
    if (episode.unscored) {
      warn(fmt::format("{}: an episode has no scores: {}", out.string(), episode.error));
    }
  });
  writer.record_cost(run.policy_cost);
  return {.folder = out,
          .manifest = run.manifest,
          .summary = writer.finish(run.episodes, arguments.threads),
          .usage = calls.usage()};
}

}  // namespace

Exit rescore_command(const RescoreArguments& arguments) {
  const Registry registry;
  const std::vector<fs::path> folders = find_runs(arguments.runs);
  const bool is_grid = folders.size() > 1 || !fs::equivalent(folders.front(), arguments.runs.front());
  const Warn warn = make_warner();
  const std::shared_ptr<models::Purse> purse = make_purse(arguments.max_cost);
  std::vector<RunResult> results;
  for (const fs::path& folder : folders) {
    fs::path out = folder;
    if (!arguments.out.empty()) {
      out = is_grid ? arguments.out / place_below(folder, arguments.runs) : fs::path(arguments.out);
    }
    results.push_back(rescore(registry, folder, out, arguments, purse, warn));
  }
  return report(results, is_grid, arguments.json);
}

}  // namespace querist
