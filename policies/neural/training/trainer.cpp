#include "policies/neural/training/trainer.hpp"

#include <fmt/format.h>

#include <chrono>
#include <ranges>

#include "harness/core/metric.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/neural/training/experience.hpp"
#include "policies/neural/training/notices.hpp"
#include "policies/neural/training/objective.hpp"
#include "policies/neural/training/optimizer.hpp"
#include "policies/neural/training/own_reference.hpp"
#include "policies/neural/training/process_group.hpp"

namespace querist::neural {
namespace {

using Values = std::map<std::string, double>;

/// Returns the starting checkpoint's own adapter, which goes on being trained, or else a new one.
Adapter first_adapter(const Training& training, const Decoder& decoder) {
  if (!training.start.adapter.empty()) {
    return {decoder, training.start.adapter};
  }
  return {decoder, lora_settings(training.recipe, decoder.config()), training.recipe.train.count("seed")};
}

Schedule schedule_of(const Training& training, const Team& team) {
  const std::string& pace = training.recipe.train.text("pace");
  const bool is_free = pace == "free" || (pace == "auto" && training.environment.calls_models);
  return {.team = team,
          .pace = is_free ? Pace::kFree : Pace::kFixed,
          .cache_tokens = training.recipe.train.count("cache_tokens")};
}

const LanguageModel& made_trainable(LanguageModel& model, const Training& training) {
  model.adapter = first_adapter(training, model.decoder);
  return model;
}

class Trainer {
 public:
  Trainer(const Training& training, TrainingFolder& folder)
      : training_(&training),
        recipe_(&training.recipe),
        folder_(&folder),
        model_(training.start, placement_of(training)),
        team_(reaching_device_of(model_.decoder.embeddings(), training.team)),
        actor_(made_trainable(model_, training), training.policy, schedule_of(training, team_)),
        anchor_(recipe_->method() == "funnel" ? Adapter() : first_adapter(training, model_.decoder)),
        optimizer_(model_.adapter, anchor_),
        gatherer_{.recipe = recipe_, .environment = &training.environment, .actor = &actor_} {
    if (!model_.warning.empty()) {
      training.warn(model_.warning);
    }
    if (recipe_->method() == "cigask" && recipe_->cigask.amount("gain_weight") > 0 &&
        !training.has_reference) {
      gatherer_.with_reference = [this](const std::function<void(const Reference&)>& work) {
        with_own_reference(model_, recipe_->cigask.text("reference") == "live" ? model_.adapter : anchor_,
                           scoring(1), work);
      };
    }
  }

  void run() {
    const std::size_t first =
        std::filesystem::exists(folder_->state_file()) ? optimizer_.load(folder_->state_file()) + 1 : 0;
    if (std::ranges::count(team_.gather(std::to_string(first)), std::to_string(first)) <
        static_cast<std::ptrdiff_t>(team_.size)) {
      throw InputError(
          fmt::format("{}: the processes do not all see the same file", folder_->state_file().string()));
    }
    folder_->rewind(first);
    std::ranges::for_each(folder_->log(), training_->watch);
    for (std::size_t step = first; step <= recipe_->last_step(); ++step) {
      const bool is_warm = step <= recipe_->warm_steps();
      if (step > 0 && (is_warm || recipe_->method() == "funnel")) {
        timed(step, "supervised", [&] { return imitate(step); });
      } else if (step > 0) {
        timed(step, "reinforcement", [&] { return reinforce(step); });
        warn_once_of_flat_groups(step);
      }
      const bool ends_stage = step == recipe_->warm_steps() || step == recipe_->last_step();
      if (ends_stage || step % recipe_->validation.count("every") == 0) {
        keep(step);
      }
      if (step == recipe_->warm_steps()) {
        optimizer_.restart();
      }
      if (team_.is_leader() && (ends_stage || step % recipe_->train.count("save_every") == 0)) {
        optimizer_.save(folder_->state_file(), step);
      }
    }
  }

 private:
  void timed(std::size_t step, const std::string& phase, const std::function<Values()>& work) {
    const auto start = std::chrono::steady_clock::now();
    checkpoints::LogRecord record{.step = step, .phase = phase, .values = work()};
    record.values["seconds"] =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    folder_->record(record);
    training_->watch(record);
  }

  [[nodiscard]] Scoring scoring(double temperature) const {
    return {.temperature = temperature,
            .pack_tokens = recipe_->train.count("pack_tokens"),
            .checkpoints_activations = recipe_->train.text("checkpoint_activations") == "true",
            .team = team_};
  }

  /// The rate rises over the warm-up. On a linear schedule it then falls, so that one more step would have 0.
  [[nodiscard]] double learning_rate(const Options& stage, std::size_t step) const {
    const auto now = static_cast<double>(step);
    const double warmup = recipe_->train.amount("warmup_steps");
    const double steps = stage.amount("steps");
    if (now <= warmup) {
      return stage.amount("learning_rate") * now / warmup;
    }
    return stage.amount("learning_rate") *
           (recipe_->train.text("schedule") == "linear" ? (steps + 1 - now) / (steps - warmup) : 1);
  }

  /// Updates the adapter in `passes` passes over the batch. Returns the values to log, which are the first
  /// pass's.
  Values descend(Experience experience, Objective objective, const Scoring& manner, double rate,
                 std::size_t passes) {
    Values& values = experience.values;
    objective.averages_replies = recipe_->train.text("average") == "replies";
    for (std::size_t pass = 0; pass < passes && !experience.batch.sequences.empty(); ++pass) {
      Loss loss = compute_gradient(model_.decoder, model_.adapter, experience.batch, objective, manner);
      const double norm = optimizer_.update({.learning_rate = rate,
                                             .weight_decay = recipe_->train.amount("weight_decay"),
                                             .max_gradient_norm = recipe_->train.amount("max_gradient_norm"),
                                             .beta1 = recipe_->train.amount("adam_beta1"),
                                             .beta2 = recipe_->train.amount("adam_beta2"),
                                             .epsilon = recipe_->train.amount("adam_epsilon")});
      if (pass == 0) {
        values.insert({{"loss", loss.value},
                       {"gradient_norm", norm},
                       {"learning_rate", rate},
                       {"tokens", loss.tokens}});
        if (!experience.batch.credits.empty()) {
          const Mismatch mismatch =
              mismatch_of(experience.batch.sequences, loss.log_probabilities, objective.importance_cap);
          values.insert({{"mismatch", mismatch.mean},
                         {"mismatch_max", mismatch.most},
                         {"importance_capped", mismatch.capped}});
        }
        objective.sampled = std::move(loss.log_probabilities);
      }
      if (!objective.anchor.empty()) {
        values.emplace("kl", loss.kl);
      }
    }
    return values;
  }

  Values imitate(std::size_t step) {
    const bool is_warm = step <= recipe_->warm_steps();
    return descend(gatherer_.demonstrations(is_warm ? "warm_start" : "train", step), {}, scoring(1),
                   learning_rate(is_warm ? recipe_->warm_start : recipe_->train, step), 1);
  }

  void warn_once_of_flat_groups(std::size_t step) {
    if (const std::optional<std::string> notice =
            flat_groups_notice(folder_->log(), step == recipe_->last_step());
        notice && !std::exchange(has_warned_, true)) {
      training_->warn(*notice);
    }
  }

  Values reinforce(std::size_t step) {
    const std::size_t own_step = step - recipe_->warm_steps();
    const Options& options = recipe_->reinforce;
    const Scoring manner = scoring(options.amount("temperature"));
    Experience experience = gatherer_.rollouts(own_step);
    if (const std::size_t every = options.count("save_rollouts_every");
        team_.is_leader() && every > 0 && own_step % every == 0) {
      training_->save_rollouts(step, std::move(experience.episodes));
    }
    Objective objective{.clip = options.amount("clip"),
                        .kl_weight = options.amount("kl"),
                        .importance_cap = options.amount("importance_cap")};
    if (objective.kl_weight > 0) {
      objective.anchor = log_probabilities(model_.decoder, anchor_, experience.batch.sequences, manner);
    }
    return descend(std::move(experience), std::move(objective), manner,
                   learning_rate(recipe_->train, own_step), options.count("passes"));
  }

  [[nodiscard]] Values validate(std::size_t step) const {
    const Options& policy = training_->policy;
    std::vector<Episode> episodes;
    for (Played& played :
         actor_.play(training_->environment.validation_tasks,
                     {.temperature = policy.amount("temperature"), .top_p = policy.amount("top_p")},
                     training_->environment.validate)) {
      if (played.episode.status == Status::kMissing) {
        throw Interrupted("an episode of the validation is missing: " + played.episode.error);
      }
      if (step == 0 && !recipe_->reinforce.text("reward").empty()) {
        // A wrong name shows now, and not after the warm start.
        std::ignore = gatherer_.reward_in(played.episode);
      }
      episodes.push_back(std::move(played.episode));
    }
    Values values = training_->environment.measure(episodes);
    Strings names;
    std::ranges::transform(values, std::back_inserter(names), [](const auto& value) { return value.first; });
    const std::string metric = validation_metric(*training_);
    if (values.contains(metric)) {
      values["score"] = values.at(metric);
    } else if (step == 0 && !metric.ends_with("_after_ask")) {
      // Later, a metric may lapse because the policy has stopped asking; such a step is not chosen.
      choose("validation.metric", metric, names);
    }
    return values;
  }

  /// Writes this step's checkpoint, and validates it. Step 0 is only measured.
  void keep(std::size_t step) {
    if (step > 0 && team_.is_leader()) {
      checkpoints::Provenance provenance = training_->provenance;
      provenance.step = step;
      const std::filesystem::path path = make_folder(folder_->checkpoint(step));
      write_atomically(path / checkpoints::kProvenanceFile, provenance_json(provenance));
      model_.adapter.write(path, training_->start);
    }
    if (training_->environment.validation_tasks > 0) {
      timed(step, checkpoints::kValidation, [&] { return validate(step); });
    }
  }

  const Training* training_;
  const Recipe* recipe_;
  TrainingFolder* folder_;
  LanguageModel model_;
  Team team_;
  Actor actor_;
  /// The adapter as it was after the warm start.
  Adapter anchor_;
  Optimizer optimizer_;
  Gatherer gatherer_;
  bool has_warned_ = false;
};

/// Returns the step with the best validation. Only steps after the warm start count, so that the result is
/// the recipe's. A tie goes to the later step.
std::size_t best_step(const Training& training, const std::vector<checkpoints::LogRecord>& log) {
  const std::string metric = validation_metric(training);
  std::optional<std::pair<double, std::size_t>> best;
  for (const checkpoints::LogRecord& record : log) {
    if (record.phase == checkpoints::kValidation && record.step > training.recipe.warm_steps() &&
        record.values.contains(metric)) {
      best = std::max(
          best, std::optional(std::pair(
                    record.values.at(metric) * (traits_of(metric).higher_is_better ? 1 : -1), record.step)));
    }
  }
  if (!best && training.environment.validation_tasks > 0) {
    training.warn(fmt::format("no validation has {}, so the last step is chosen", metric));
  }
  return best ? best->second : training.recipe.last_step();
}

}  // namespace

Placement placement_of(const Training& training) {
  return {.device = training.policy.text("device"),
          .prefers_bf16 = training.policy.text("precision") == "bf16",
          .usual_card = training.card};
}

LoraSettings lora_settings(const Recipe& recipe, const Config& config) {
  Strings targets = split(replace_all(recipe.lora.text("targets"), ",", " "), " ");
  std::erase(targets, "");
  Strings known;
  std::ranges::transform(std::views::join(config.products), std::back_inserter(known),
                         &Projection::short_name);
  for (const std::string& target : targets) {
    choose("LoRA target", target, known);
  }
  return {.rank = static_cast<std::int64_t>(recipe.lora.count("rank")),
          .alpha = recipe.lora.amount("alpha"),
          .targets = targets};
}

std::string validation_metric(const Training& training) {
  const std::string& named = training.recipe.validation.text("metric");
  return named.empty() ? training.environment.headline : named;
}

std::size_t train(const Training& training, TrainingFolder& folder) {
  if (folder.is_finished()) {
    return checkpoints::provenance_in(folder.path()).step;
  }
  Trainer(training, folder).run();
  std::ranges::for_each(idle_steps_notices(folder.log()), training.warn);
  const std::size_t best = best_step(training, folder.log());
  folder.finish(best);
  return best;
}

}  // namespace querist::neural
