#include "training/train_recipes.hpp"

#include <fmt/format.h>

#include "harness/experiment/checkpoints.hpp"
#include "harness/models/model_options.hpp"
#include "harness/store/rollouts.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/llm_policy.hpp"
#include "policies/neural/model/runtime.hpp"
#include "training/training_set.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

struct Plan {
  neural::Recipe recipe;
  Settings settings;
  fs::path out;
  checkpoints::Checkpoint start;
};

/// What all the trainings of a sweep share.
struct TrainOptions {
  int concurrency = 0;
  std::shared_ptr<models::CostBudget> budget;
  neural::Team team;
  int card = 0;
};

struct Sweep {
  fs::path out;
  int threads = 0;
  std::vector<Plan> plans;
};

Plan make_plan(const Catalogs& catalogs, Settings settings, const fs::path& out, bool is_dry_run,
               const Warn& warn) {
  neural::Recipe recipe(settings.options);
  if (!is_checkpoint(settings.policy)) {
    throw InputError(fmt::format("the model to train is a folder or hf:ORG/NAME, and {} is served",
                                 quote(settings.policy.argument())));
  }
  if (catalogs.users.find(settings.user).interactive) {
    throw InputError("a training plays many episodes at once, so its user cannot be a person");
  }
  settings = complete(catalogs, settings);
  // Elsewhere a suite's first split is the default, and that is the one to test on.
  if (settings.split.empty() &&
      std::ranges::count(catalogs.suites.find(settings.suite).splits, "train", &Split::name) > 0) {
    settings.split = "train";
  }
  const std::string model = settings.policy.argument();
  if (is_dry_run) {
    // Pinning the model would download its weights.
    settings.options["policy.revision"] = "unread";
  }
  pin_checkpoints(settings, warn);
  return {.recipe = std::move(recipe),
          .settings = settings,
          .out = out,
          .start = (is_dry_run ? checkpoints::locate_settings : checkpoints::locate)(model, warn)};
}

Sweep plan_sweep(const Catalogs& catalogs, const TrainRequest& request, bool is_dry_run, const Warn& warn) {
  const Document file = read_document(request.recipe);
  const Experiment experiment = parse_recipe(file);
  Sweep sweep{.out = request.out.empty() ? experiment.out : request.out,
              .threads = request.threads > 0 ? request.threads : experiment.threads};
  if (sweep.out.empty() && !is_dry_run) {
    throw InputError("--out is required: the folder for the checkpoint");
  }
  try {
    const std::vector<Cell> cells = expand(experiment, request.flags);
    for (const Cell& cell : cells) {
      const fs::path out = cells.size() > 1 ? sweep.out / cell.folder : sweep.out;
      sweep.plans.push_back(make_plan(catalogs, cell.settings, out, is_dry_run, warn));
      if (const std::string& device = sweep.plans.back().settings.options.at("policy.device");
          request.place.size > 1 && device.starts_with("cuda:")) {
        throw InputError(
            fmt::format("each process takes a GPU of its own, so policy.device cannot be {}; choose "
                        "them with CUDA_VISIBLE_DEVICES",
                        device));
      }
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.name, error.what()));
  }
  return sweep;
}

neural::Training make_training(const Plan& plan, const TrainingSet& training_set, const Warn& warn) {
  neural::Training training{.recipe = plan.recipe,
                            .start = plan.start,
                            .policy = Options("policy", llm_policy().listing.options, plan.settings.options),
                            .environment = training_set.environment(),
                            .has_reference = !plan.settings.reference.empty(),
                            .provenance = training_set.provenance(),
                            .warn = warn};
  models::check_checkpoint_options("policy", training.policy);
  checkpoints::Provenance& provenance = training.provenance;
  provenance.base_identity = training.start.base_identity;
  provenance.inherit(training.start.provenance);
  provenance.settings.insert(plan.recipe.settings.begin(), plan.recipe.settings.end());
  provenance.settings["the policy's prompt"] = Prompting(training.policy).checksum();
  // policy.revision names the start, wherever it lies.
  provenance.settings.erase("--policy");
  if (!training.start.adapter.empty()) {
    warn(fmt::format("{} is an adapter, which is trained further, so [lora] does not apply",
                     training.start.adapter.string()));
  }
  return training;
}

TrainingResult carry_out(const Catalogs& catalogs, const Plan& plan, const TrainOptions& options,
                         const Observer& observer) {
  const Warn& warn = observer.warn;
  const TrainingSet training_set(catalogs, plan.settings, plan.recipe, plan.start.provenance.trained_on,
                                 options.concurrency, warn);
  neural::Training training = make_training(plan, training_set, warn);
  training.team = options.team;
  training.card = options.card;
  neural::TrainingFolder folder(plan.out, training.provenance.settings, plan.recipe.defaults, options.team);
  training_set.keep_calls_in(plan.out, options.budget, options.team);
  const std::string metric = validation_metric(training);
  const Observer::Tick tick = observer.progress(plan.recipe.method(), plan.recipe.last_step());
  training.watch = [&](const checkpoints::LogRecord& record) {
    if (record.phase != checkpoints::kValidation) {
      tick();
    }
  };
  training.save_rollouts = [&](std::size_t step, std::vector<Episode> episodes) {
    save_rollouts(plan.out, training_set.manifest(), step, std::move(episodes));
  };
  const std::size_t best = train(training, folder);

  TrainingResult result{.checkpoint = plan.out,
                        .method = plan.recipe.method(),
                        .steps = plan.recipe.last_step(),
                        .chosen_step = best,
                        .tasks = training.environment.tasks,
                        .validation_tasks = training.environment.validation_tasks,
                        .metric = metric};
  for (const checkpoints::LogRecord& record : folder.log()) {
    if (const auto value = record.values.find(metric);
        record.phase == checkpoints::kValidation && value != record.values.end()) {
      result.curve.emplace_back(record.step, value->second);
    }
  }
  return result;
}

}  // namespace

std::vector<TrainingEstimate> estimate_recipes(const Catalogs& catalogs, const TrainRequest& request,
                                               const Warn& warn) {
  std::vector<TrainingEstimate> estimates;
  for (const Plan& plan : plan_sweep(catalogs, request, true, warn).plans) {
    const TrainingSet training_set(catalogs, plan.settings, plan.recipe, plan.start.provenance.trained_on,
                                   request.concurrency, warn);
    const neural::ProcessPlace& place = request.place;
    const neural::MemoryNeed memory = memory_need(make_training(plan, training_set, warn), place.size);
    estimates.push_back({.checkpoint = plan.out,
                         .model = plan.settings.policy.argument(),
                         .memory = memory,
                         .sharers = memory.hardware.is_gpu || place.spans_machines ? 1 : place.size});
  }
  return estimates;
}

std::vector<TrainingResult> train_recipes(const Catalogs& catalogs, const TrainRequest& request,
                                          const Observer& observer) {
  const Sweep sweep = plan_sweep(catalogs, request, false, observer.warn);
  const neural::ProcessPlace& place = request.place;
  neural::start_runtime(sweep.threads);
  // Slurm may show each task its own card alone.
  const bool has_own_card = place.is_under_slurm && neural::visible_gpus() == 1;
  const TrainOptions options{.concurrency = std::max(1, request.concurrency / static_cast<int>(place.size)),
                             .budget = models::make_budget(request.max_cost, place.size),
                             .team = neural::connect_team(place, sweep.out),
                             .card = has_own_card ? 0 : static_cast<int>(place.local_rank)};
  std::vector<TrainingResult> results;
  std::ranges::transform(sweep.plans, std::back_inserter(results),
                         [&](const Plan& plan) { return carry_out(catalogs, plan, options, observer); });
  return results;
}

}  // namespace querist
