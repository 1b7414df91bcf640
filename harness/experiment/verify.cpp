#include "harness/experiment/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "harness/core/hash.hpp"
#include "harness/core/parallel.hpp"
#include "harness/episode/play.hpp"
#include "harness/experiment/checkpoints.hpp"
#include "harness/experiment/reopen.hpp"
#include "harness/io/files.hpp"
#include "harness/models/model_pool.hpp"
#include "harness/store/episode_lines.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

/// The first place where they differ, beyond the last digits that another processor may round otherwise.
std::string first_difference(const JsonOutput& stored, const JsonOutput& found) {
  const JsonOutput ours = stored.flatten();
  JsonOutput places = found.flatten();
  const JsonOutput theirs = places;
  places.update(ours);
  for (const auto& [place, ignored] : places.items()) {
    const JsonOutput was = ours.value(place, JsonOutput());
    const JsonOutput is = theirs.value(place, JsonOutput());
    const bool agree = was.is_number() && is.is_number() ? std::abs(was.get<double>() - is.get<double>()) <=
                                                               1e-9 * (1 + std::abs(is.get<double>()))
                                                         : was == is;
    if (!agree) {
      const auto shown = [](const JsonOutput& value) {
        return value.is_string() ? quote(value.get<std::string>()) : value.dump();
      };
      return fmt::format("{} is {}, but should be {}", quote(place.substr(1)), shown(was), shown(is));
    }
  }
  return "";
}

/// Makes the recorded moves, whatever it is told.
Player recorded_player(const Episode& episode) {
  return {.act = [&episode](const Environment& environment) {
    const std::size_t turn = environment.episode().dialogue.size();
    if (turn < episode.dialogue.size()) {
      return Move::ask(episode.dialogue[turn].question);
    }
    if (episode.status == Status::kPolicyError) {
      throw PolicyError(episode.error);
    }
    return Move::answer(episode.own_answer());
  }};
}

/// A person cannot be asked again, so their dialogue stands, and only its scores are recomputed.
Episode replay(const World& world, const std::optional<Player>& player, const Task& task, Episode episode,
               bool has_person) {
  if (!has_person) {
    Episode again = play(world, player.value_or(recorded_player(episode)), task, episode.repeat);
    // A plugin's raw replies and reports are trusted, as its moves are.
    if (!player && again.status != Status::kMissing) {
      again.raw = episode.raw;
      again.reports = episode.reports;
      add_reported_scores(again.scores, again, world.suite.headline);
    }
    return again;
  }
  if (fits(episode, task)) {
    settle_scores(world, task, episode);
  }
  return episode;
}

/// The policy itself, where it is built in or its replies were kept. No plugin is ever started.
std::optional<Player> own_player(const Catalogs& catalogs, const Settings& settings, const World& world,
                                 const Manifest& manifest) {
  if (settings.policy.kind() != Spec::Kind::kBuiltIn && !settings.policy.is_model()) {
    return std::nullopt;
  }
  Player player = make_player(catalogs, settings, {.world = world, .warn = [](const std::string&) {}});
  if (player.identity != manifest.policy_identity) {
    throw InputError(
        fmt::format("the policy is recorded as {}, but its settings give {}; it may have had another "
                    "version, prompt or training file",
                    quote(manifest.policy_identity), quote(player.identity)));
  }
  return player;
}

void check_files(const StoredRun& run, Verification& found) {
  const fs::path path = run.folder / kSummaryFile;
  if (!fs::exists(path)) {
    found.faults.emplace_back("the run is unfinished: it has no summary.json");
    return;
  }
  if (run.unplayed > 0) {
    found.faults.push_back(fmt::format("episodes.jsonl lacks {} of its episodes", run.unplayed));
  }
  if (!has_own_episodes(run)) {
    found.faults.emplace_back("episodes.jsonl is not the file that summary.json was written for");
  }
  if (run.episodes.lines() > run.episodes.size()) {
    found.faults.emplace_back("episodes.jsonl has more lines than episodes");
  }
  if (run.policy_cost) {
    found.trusted.emplace_back("its prices and cost");
  }
  JsonOutput stored = JsonOutput::parse(Json::parse(read_document(path)).dump());
  // A summary of format 1 has t intervals throughout, and no count of truncated replies.
  const bool is_format_1 = stored.is_object() && stored["format"] == 1;
  Summarizer summarizer;
  run.episodes.for_each([&](const Episode& episode, std::size_t /*row*/) { summarizer.add(episode); });
  JsonOutput recomputed =
      summary_json(summarizer.summary(is_format_1 ? t_estimate : bounded_estimate), run.manifest.rules);
  if (is_format_1) {
    recomputed["format"] = 1;
    recomputed["counts"].erase("truncated");
  }
  recomputed["episodes_sha256"] = stored.is_object() ? stored["episodes_sha256"] : nullptr;
  if (const std::string difference = first_difference(stored, recomputed); !difference.empty()) {
    found.faults.push_back("summary.json: " + difference);
  }
}

void check_manifest(const StoredRun& run, const Stage& stage, Verification& found) {
  const Manifest& stored = run.manifest;
  const Manifest& own = stage.manifest;
  if (own.signature != stored.signature || own.measures != stored.measures ||
      (!stored.roles.empty() && own.roles != stored.roles) || own.protocol != stored.protocol ||
      own.headline != stored.headline || own.benchmark != stored.benchmark) {
    found.faults.emplace_back(
        "manifest.json: its signature, protocol, name or headline does not follow from its settings and "
        "prompts");
  }
  Strings ids;
  for (const EpisodeTable::Row& row : run.episodes.rows()) {
    const std::string& task = run.episodes.task_id(row.task);
    ids.insert(ids.end(), row.repeat == 0 ? 1 : 0, task);
    if (row.repeat < 0 || row.repeat >= stored.settings.repeats) {
      found.faults.push_back(fmt::format("task {}: there is no repeat {}", quote(task), row.repeat));
    }
  }
  Strings chosen;
  for (const std::size_t position : stored.settings.tasks.empty()
                                        ? choose_tasks(stored.settings, stage.world.suite)
                                        : std::vector<std::size_t>{}) {
    chosen.push_back(stage.world.suite.tasks[position].id);
  }
  Digest digest;
  std::ranges::for_each(ids, [&](const std::string& id) { digest.add(id); });

  if (digest.hex() != stored.tasks_fingerprint || ids.size() != stored.task_count ||
      (stored.settings.tasks.empty() && ids != chosen) || run.episodes.task_count() != ids.size()) {
    found.faults.emplace_back("the episodes are not those of the tasks that the settings choose");
  }
  if (!stored.settings.tasks.empty()) {
    found.trusted.emplace_back("the choice of tasks, which a board file can pin");
  }
}

void check_episodes(const Catalogs& catalogs, const StoredRun& run, const Restaged& restaged,
                    Verification& found) {
  const Settings& settings = restaged.settings;
  const World& world = restaged.stage.world;
  const std::optional<Player> player = own_player(catalogs, settings, world, run.manifest);
  const bool has_person = catalogs.users.find(settings.user).interactive;
  if (!player || has_person) {
    found.trusted.emplace_back(has_person ? "a person's replies, and the policy's moves"
                                          : "the policy's moves");
  } else if (is_checkpoint(settings.policy)) {
    found.trusted.emplace_back("whether the checkpoint was trained on these tasks");
  } else if (player->privileged != run.manifest.privileged) {
    found.faults.emplace_back("manifest.json: it misstates whether the policy is privileged");
  }
  if (!world.models->empty()) {
    found.trusted.emplace_back("the models' replies in calls.sqlite");
  }
  world.models->open_session({.mode = models::CallMode::kReplay, .inherits = {run.folder}});
  Strings faults(run.episodes.size());
  parallel_for(faults.size(), 0, [&](std::size_t at) {
    const Episode episode = run.episodes.at(at);
    const Task* task = restaged.find_task(episode.task);
    if (task == nullptr) {
      faults[at] = "the data has no such task";
    } else if (episode.status == Status::kMissing) {
      return;
    } else if (const Episode again = replay(world, player, *task, episode, has_person);
               again.status == Status::kMissing) {
      faults[at] = again.error;
    } else if (again != episode) {
      faults[at] =
          first_difference(JsonOutput::parse(episode_line(episode)), JsonOutput::parse(episode_line(again)));
    }
  });
  for (std::size_t at = 0; at < faults.size(); ++at) {
    if (!faults[at].empty()) {
      const EpisodeTable::Row& row = run.episodes.rows()[at];
      found.faults.push_back(fmt::format("task {}, repeat {}: {}", quote(run.episodes.task_id(row.task)),
                                         row.repeat, faults[at]));
    }
  }
}

Verification verify_run(const Catalogs& catalogs, const fs::path& folder, const VerifyRequest& request,
                        const Warn& warn) {
  const StoredRun run = read_run_so_far(folder);

  Verification found{.folder = folder,
                     .episodes = run.episodes.size(),
                     .missing = run.unplayed + run.episodes.count(Status::kMissing)};
  const Restaged again = restage(catalogs, run.manifest, request.changes, warn);
  if (again.has_own_data) {
    check_episodes(catalogs, run, again, found);
    check_manifest(run, again.stage, found);
  } else {
    found.faults.push_back(fmt::format("the run did not use the data in {}; --data names another copy",
                                       quote(again.stage.manifest.settings.data)));
  }
  check_files(run, found);
  try {
    if (request.also_check) {
      request.also_check(run);
    }
  } catch (const InputError& error) {
    found.faults.emplace_back(error.what());
  }
  return found;
}

}  // namespace

std::vector<Verification> verify_runs(const Catalogs& catalogs, const VerifyRequest& request,
                                      const Warn& warn) {
  std::vector<Verification> found;
  for (const fs::path& folder : find_runs(request.runs)) {
    try {
      found.push_back(verify_run(catalogs, folder, request, warn));
    } catch (const NoEncoder&) {
      throw;
    } catch (const InputError& error) {
      found.push_back(
          {.folder = folder, .faults = {fmt::format("it could not be checked: {}", error.what())}});
    }
  }
  return found;
}

}  // namespace querist
