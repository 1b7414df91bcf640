#include "harness/experiment/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "harness/core/parallel.hpp"
#include "harness/episode/breaker.hpp"
#include "harness/episode/play.hpp"
#include "harness/experiment/checkpoints.hpp"
#include "harness/experiment/experiment.hpp"
#include "harness/models/model_pool.hpp"
#include "harness/store/episode_plan.hpp"
#include "harness/store/outputs.hpp"
#include "harness/store/revisions.hpp"
#include "harness/store/run_store.hpp"

namespace querist {
namespace {

std::string_view advice_on_failures(const Spec& policy) {
  if (policy.kind() == Spec::Kind::kFunction) {
    return ". --retry-failed plays them again; an edited function is another policy, and needs --overwrite";
  }
  return policy.is_plugin() ? ". Any output of the plugin is in log.txt, and --retry-failed plays them again"
                            : "";
}

}  // namespace

void check_reference(const World& world, RunWriter& writer) {
  try {
    if (world.reference.check) {
      world.reference.check();
    }
  } catch (const InputError&) {
    bool is_unused = true;
    writer.journal().scan([&](const Episode&, LinePlace) { is_unused = false; });
    if (is_unused) {
      writer.discard();
    }
    throw;
  }
}

Runner::Runner(const Catalogs& catalogs, RunnerOptions options, Observer observer)
    : catalogs_(&catalogs), options_(std::move(options)), observer_(std::move(observer)) {}

Player Runner::player_for(const Settings& settings, const World& world) {
  std::string key = settings.policy.text();
  for (const auto& [name, value] : settings.options) {
    key += part_of_option(name) == "policy" ? fmt::format("\n{}={}", name, value) : "";
  }
  if (plugin_ && key == plugin_key_) {
    return *plugin_;
  }
  plugin_.reset();
  log_.move_to(std::nullopt);
  Player player = make_player(
      *catalogs_, settings,
      {.world = world, .warn = observer_.warn, .log = [this](std::string_view text) { log_.write(text); }});
  if (player.plugin_slots > 0) {
    plugin_ = player;
    plugin_key_ = key;
  }
  return player;
}

void Runner::schedule(const Settings& settings, const World& world, const Player& player, std::size_t jobs,
                      const std::string& label, const std::function<void(std::size_t)>& work) const {
  if (catalogs_->users.find(settings.user).interactive) {
    concurrent_for(jobs, 1, work);
    return;
  }
  const Observer::Tick tick = observer_.progress(label, jobs);
  const auto counted = [&](std::size_t at) {
    work(at);
    tick();
  };
  if (!world.models->empty()) {
    concurrent_for(
        jobs,
        options_.concurrency > 0 ? options_.concurrency : std::max(player.plugin_slots, kUsualConcurrency),
        counted);
  } else if (player.plugin_slots == 0) {
    parallel_for(jobs, options_.threads, counted);
  } else {
    concurrent_for(
        jobs, std::min(player.plugin_slots, options_.concurrency > 0 ? options_.concurrency : kMostThreads),
        counted);
  }
}

RunResult Runner::dry_run(const Settings& settings) const {
  const Stage stage = make_stage(*catalogs_, settings, observer_.warn);
  const World& world = stage.world;
  if (catalogs_->users.find(settings.user).interactive) {
    throw InputError("--dry-run cannot stand in for a person; leave out --user");
  }
  const Player player =
      settings.policy.is_model()
          ? make_player(*catalogs_, settings, {.world = world, .warn = observer_.warn})
          : Player{.act = [](const Environment& environment) { return stand_in_move(environment.view()); }};
  models::CallSession& calls = world.models->open_session({.mode = models::CallMode::kDryRun});
  if (world.reference.check) {
    world.reference.check();
  }
  const EpisodePlan plan(settings, world.suite, choose_tasks(settings, world.suite));
  parallel_for(world.models->empty() ? 0 : plan.size(), options_.threads,
               [&](std::size_t slot) { play(world, player, plan.task(slot), plan.repeat(slot)); });
  return {.summary = {.counts = {.episodes = plan.size()}}, .usage = calls.usage()};
}

std::vector<std::filesystem::path> Runner::replayed_runs(const Settings& settings,
                                                         const std::filesystem::path& folder) const {
  Paths runs = options_.replay.empty() ? Paths{} : find_runs({&options_.replay, 1});
  if (std::error_code absent; std::ranges::any_of(runs, [&](const std::filesystem::path& run) {
        return std::filesystem::equivalent(run, folder, absent);
      })) {
    throw InputError("--replay needs another folder for --out");
  }
  // The key of a policy's reply does not name its precision.
  const auto precision_in = [](const Settings& own) {
    return own.options.contains("policy.precision") ? own.options.at("policy.precision") : "";
  };
  const auto has_other_precision = [&](const std::filesystem::path& run) {
    const Settings stored = read_manifest(run).settings;
    return stored.policy.is_model() && settings.policy.is_model() &&
           precision_in(stored) != precision_in(settings);
  };
  if (std::erase_if(runs, has_other_precision) > 0 && runs.empty()) {
    throw InputError(fmt::format("{} was run with another policy.precision", quote(options_.replay)));
  }
  return runs;
}

RunResult Runner::run(const Settings& settings, const std::filesystem::path& folder,
                      const std::function<void()>& before_writing) {
  const Paths replayed = replayed_runs(settings, folder);
  Rules rules;
  if (!options_.reuse.overwrite && std::filesystem::exists(folder / kManifestFile)) {
    rules = read_manifest(folder).rules;
  } else if (!replayed.empty()) {
    rules = read_manifest(replayed.front()).rules;
  }
  Stage stage = make_stage(*catalogs_, settings, observer_.warn, rules, checkpoints_);
  const World& world = stage.world;
  const std::vector<std::size_t> tasks = choose_tasks(settings, world.suite);
  if (!world.suite.caveat.empty()) {
    observer_.warn(world.suite.caveat);
  }
  Player player = player_for(settings, world);
  player.privileged |= check_held_out(settings, world.suite, tasks, observer_.warn);
  // The last run's checkpoints give up their memory before this run's are loaded.
  checkpoints_->drop_unwanted();
  if (options_.replay.empty()) {
    world.models->start();
  }
  stage.manifest.policy_identity = player.identity;
  stage.manifest.settings.options.insert(player.defaults.begin(), player.defaults.end());
  stage.manifest.privileged = player.privileged;
  describe_tasks(stage.manifest, world.suite, tasks);
  check_not_inputs(files_of_run(folder), inputs_of(stage.manifest));
  check_reusable(folder, stage.manifest, options_.reuse);
  if (options_.budget) {
    world.models->check_prices();
  }
  world.fetch();
  before_writing();
  RunWriter writer(folder, stage.manifest);
  log_.move_to(folder);
  models::CallSession& calls = world.models->open_session(
      {.mode = replayed.empty() ? models::CallMode::kLive : models::CallMode::kReplay,
       .folder = folder,
       .inherits = replayed,
       .budget = options_.budget});

  EpisodePlan plan(settings, world.suite, tasks);
  const std::vector<std::size_t> jobs = plan.resume(writer.journal(), options_.retry_failed);
  if (jobs.empty() && is_finished(folder)) {
    check_is_unedited(folder);
  }
  if (writer.earlier()) {
    warn_of_moved_models(writer.earlier()->settings, stage.manifest.settings, observer_.warn);
  }
  check_reference(world, writer);
  if (jobs.size() < plan.size()) {
    observer_.notice(fmt::format("{}: resuming; {} of {} episodes are recorded", folder.string(),
                                 plan.size() - jobs.size(), plan.size()));
  }
  if (player.plugin_slots > 0 && !plan.has_success()) {
    player = with_breaker(std::move(player), settings.shard.has_value());
  }
  const auto record_adaptations = [&] {
    stage.manifest.adapted = world.models->adaptations();
    if (!stage.manifest.adapted.empty()) {
      writer.replace_manifest(stage.manifest);
    }
  };
  try {
    schedule(settings, world, player, jobs.size(), folder.string(), [&](std::size_t at) {
      const Episode episode = play(world, player, plan.task(jobs[at]), plan.repeat(jobs[at]));
      plan.note(jobs[at], episode.status, writer.append(episode));
    });
  } catch (const PluginUnusable&) {
    // The mended plugin will be another policy, and should find the folder free.
    if (!plan.has_success()) {
      writer.discard();
    }
    throw;
  } catch (const Interrupted&) {
    record_adaptations();
    throw;
  }
  const auto line_at = [&](std::size_t slot) { return plan.read(writer.journal(), slot); };
  if (const std::optional<std::size_t> slot = plan.first_failure()) {
    const Episode failed = line_at(*slot).episode;
    observer_.warn(fmt::format("{}: some episodes failed; the first is task {}: {}{}", folder.string(),
                               quote(failed.task), failed.error, advice_on_failures(settings.policy)));
  }
  record_adaptations();
  writer.record_cost(policy_cost(stage.manifest, [&] { return calls.kept_tokens("policy"); }));
  auto usage = std::async(std::launch::async, [&] { return calls.usage(); });
  return {.folder = folder,
          .manifest = stage.manifest,
          .summary = writer.finish(plan.size(), options_.threads, line_at),
          .usage = usage.get()};
}

}  // namespace querist
