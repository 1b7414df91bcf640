#include "training/training_set.hpp"

#include <fmt/format.h>

#include "harness/checkpoints/seen_tasks.hpp"
#include "harness/core/hash.hpp"
#include "harness/episode/gains.hpp"
#include "harness/episode/play.hpp"
#include "harness/episode/selection.hpp"
#include "harness/experiment/checkpoints.hpp"
#include "harness/store/summary.hpp"

namespace querist {
namespace {

std::vector<const Task*> tasks_at(const Suite& suite, const std::vector<std::size_t>& positions) {
  std::vector<const Task*> tasks;
  std::ranges::transform(positions, std::back_inserter(tasks),
                         [&](std::size_t at) { return &suite.tasks[at]; });
  return tasks;
}

std::set<std::string> clusters_of(const std::vector<const Task*>& tasks) {
  std::set<std::string> clusters;
  std::ranges::transform(tasks, std::inserter(clusters, clusters.end()), &Task::cluster);
  return clusters;
}

Player seat_teacher(const Catalogs& catalogs, Settings settings, const neural::Recipe& recipe,
                    const World& world, const Warn& warn) {
  settings.policy = recipe.warm_start.text("teacher");
  drop_options(settings.options, "policy");
  settings.options.insert(recipe.teacher_options.begin(), recipe.teacher_options.end());
  try {
    settings = complete(catalogs, settings);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the warm start's teacher: {}", error.what()));
  }
  pin_checkpoints(settings, warn);
  return make_player(catalogs, settings, {.world = world, .warn = warn});
}

/// All the tasks as one stratum; or, for balance, the ambiguous ones and the clear ones.
std::vector<std::vector<std::size_t>> strata_of(const std::vector<const Task*>& tasks, bool balances) {
  std::vector<std::vector<std::size_t>> strata(balances ? 2 : 1);
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    if (!balances || tasks[at]->ambiguous.has_value()) {
      strata[balances && tasks[at]->ambiguous == false ? 1 : 0].push_back(at);
    }
  }
  if (strata.front().empty() || strata.back().empty()) {
    throw InputError(fmt::format("train.balance needs ambiguous and clear tasks, and there are {} and {}",
                                 strata.front().size(), strata.back().size()));
  }
  return strata;
}

void check_method_applies(const neural::Recipe& recipe, const World& world,
                          const std::vector<const Task*>& tasks) {
  if (recipe.method() == "funnel" && world.suite.kind != TaskKind::kProfile) {
    throw InputError(
        fmt::format("the funnel recipe needs profiles, as movielens has, and the tasks of {} are none",
                    world.suite.name));
  }
  if (recipe.method() != "cigask") {
    return;
  }
  if (recipe.cigask.amount("gain_weight") > 0 && world.suite.ask_ends_episode) {
    throw InputError("information gain measures what replies add, and in this protocol a question gets none");
  }
  if (recipe.cigask.text("reference") == "live" && world.reference.log_likelihood) {
    throw InputError(
        "cigask.reference=live makes the policy its own reference, so it cannot go with --reference");
  }
  if (recipe.cigask.amount("bonus") > 0 &&
      std::ranges::none_of(tasks, [](const Task* task) { return task->ambiguous.has_value(); })) {
    throw InputError("cigask.bonus needs tasks that are labelled as ambiguous or clear, and none is");
  }
}

/// Each process but the first keeps its calls in a folder whose name starts so.
constexpr std::string_view kProcessPrefix = "process-";

double spent_by(const std::filesystem::path& folder) {
  return models::spent_in(folder) + models::spent_in(folder / checkpoints::kValidation);
}

/// An earlier attempt may have had any number of processes.
double spent_by_all(const std::filesystem::path& folder) {
  double spent = spent_by(folder);
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    spent += entry.path().filename().string().starts_with(kProcessPrefix) ? spent_by(entry) : 0;
  }
  return spent;
}

}  // namespace

TrainingSet::TrainingSet(const Catalogs& catalogs, const Settings& settings, const neural::Recipe& recipe,
                         const checkpoints::SeenTasks& seen, int concurrency, const Warn& warn)
    : stage_(make_stage(catalogs, settings, warn)),
      tasks_(tasks_at(stage_.world.suite, choose_tasks(settings, stage_.world.suite))),
      answer_sentences_(recipe.warm_start.count("answer_sentences")),
      funnel_{.is_random = recipe.funnel.text("order") == "random",
              .entries_per_question = recipe.funnel.count("entries_per_question"),
              .seed = recipe.train.count("seed")} {
  slots_.add(0, concurrency);
  const std::size_t wanted = recipe.validation.count("tasks");
  if (const std::string& split = recipe.validation.text("split"); !split.empty() && wanted > 0) {
    Settings other = settings;
    other.split = split;
    other.options["suite.share"] = "all";
    other_split_.emplace(make_stage(catalogs, other, warn));
  }
  if (wanted > 0) {
    const Suite& suite = validation_stage().world.suite;
    validation_tasks_ = tasks_at(
        suite, sample_tasks(suite.tasks, wanted, std::stoull(settings.options.at("suite.seed")) + 1));
    if (const std::size_t dropped = std::erase_if(
            validation_tasks_, [trained = checkpoints::clusters_among(seen, suite)](
                                   const Task* task) { return trained.contains(task->cluster); });
        dropped > 0) {
      warn(fmt::format("the model was trained on the clusters of {} validation tasks, which leaves {}",
                       dropped, validation_tasks_.size()));
    }
  }
  const std::size_t offered = tasks_.size();
  std::erase_if(tasks_, [held = clusters_of(validation_tasks_)](const Task* task) {
    return held.contains(task->cluster);
  });
  if (tasks_.empty()) {
    throw InputError(
        fmt::format("the validation takes the clusters of all {} tasks, and leaves none to train on; lower "
                    "validation.tasks",
                    offered));
  }
  check_method_applies(recipe, stage_.world, tasks_);
  std::vector<std::size_t> positions;
  std::ranges::transform(tasks_, std::back_inserter(positions), [&](const Task* task) {
    return static_cast<std::size_t>(task - stage_.world.suite.tasks.data());
  });
  describe_tasks(stage_.manifest, stage_.world.suite, positions);
  strata_ = strata_of(tasks_, recipe.train.text("balance") == "true");
  if (recipe.warm_steps() > 0) {
    teacher_ = seat_teacher(catalogs, settings, recipe, stage_.world, warn);
  }
}

// A policy may wait long for the sampler, so it gives up its place while it does.
Episode TrainingSet::play_in_turn(const World& world, const Policy& policy, const Task& task,
                                  int repeat) const {
  std::optional<Slots::Claim> place(slots_);
  const Player player{.act = [&](const Environment& environment) {
    place.reset();
    // The place is taken again after a failure too, since the episode is then still scored.
    try {
      Move move = policy(environment.view());
      place.emplace(slots_);
      return move;
    } catch (...) {
      place.emplace(slots_);
      throw;
    }
  }};
  return play(world, player, task, repeat);
}

neural::TrainingEnvironment TrainingSet::environment() const {
  const World& world = stage_.world;
  return {.tasks = tasks_.size(),
          .validation_tasks = validation_tasks_.size(),
          .strata = strata_,
          .headline = world.suite.headline,
          .calls_models = !world.models->empty(),
          .play = [&](std::size_t task, int repeat,
                      const Policy& policy) { return play_in_turn(world, policy, *tasks_[task], repeat); },
          .validate =
              [&](std::size_t task, const Policy& policy) {
                return play_in_turn(validation_stage().world, policy, *validation_tasks_[task], 0);
              },
          .first_view = [&](std::size_t task) { return Environment(world, *tasks_[task], 1).view(); },
          .demonstrate =
              [&](std::size_t task, int repeat) {
                return teacher_.act ? with_short_answers(demonstrate(world, teacher_, *tasks_[task], repeat),
                                                         answer_sentences_)
                                    : demonstrate_funnel(world, funnel_, *tasks_[task], repeat);
              },
          .gains =
              [&](std::size_t at, const Episode& episode, const Reference& reference) {
                const Task& task = *tasks_[at];
                return information_gains(world.suite, reference,
                                         {.task = task,
                                          .intent = task.intents[episode.intent],
                                          .episode = episode,
                                          .judge = world.judge});
              },
          .measure =
              [](std::span<const Episode> episodes) {
                std::map<std::string, double> values;
                for (const auto& [metric, estimate] : summarize(episodes, t_estimate).metrics) {
                  values[metric] = estimate.value;
                }
                return values;
              }};
}

checkpoints::Provenance TrainingSet::provenance() const {
  checkpoints::Provenance provenance{.settings = named_settings(stage_.manifest.settings)};
  checkpoints::record_clusters(provenance.trained_on, stage_.world.suite, clusters_of(tasks_));
  checkpoints::record_clusters(provenance.validated_on, validation_stage().world.suite,
                               clusters_of(validation_tasks_));
  Digest ids;
  std::ranges::for_each(tasks_, [&](const Task* task) { ids.add(task->id); });
  provenance.settings.insert({{"the environment signature", stage_.manifest.signature},
                              {"the validation's signature", validation_stage().manifest.signature},
                              {"the tasks' fingerprint", ids.hex()},
                              {"the teacher", teacher_.identity}});
  provenance.settings.insert(stage_.manifest.measures.begin(), stage_.manifest.measures.end());
  return provenance;
}

void TrainingSet::keep_calls_in(const std::filesystem::path& folder,
                                const std::shared_ptr<models::CostBudget>& budget,
                                const neural::Team& team) const {
  const std::filesystem::path own =
      team.is_leader() ? folder : folder / fmt::format("{}{}", kProcessPrefix, team.rank + 1);
  if (budget) {
    // A store is locked once it is open, so the leader reads them all first.
    const auto from_leader = team.gather(team.is_leader() ? fmt::format("{}", spent_by_all(folder)) : "");
    // Each process has an equal part of what is left. Opening its stores will charge it what they hold.
    budget->charge((std::stod(from_leader.front()) / static_cast<double>(team.size)) - spent_by(own));
  }
  prepare_models(stage_.world, own, budget);
  if (other_split_) {
    prepare_models(other_split_->world, own / checkpoints::kValidation, budget);
  }
}

}  // namespace querist
