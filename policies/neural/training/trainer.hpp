#pragma once

#include "harness/checkpoints/checkpoint.hpp"
#include "policies/neural/model/adapter.hpp"
#include "policies/neural/model/decoder_files.hpp"
#include "policies/neural/model/team.hpp"
#include "policies/neural/training/recipe.hpp"
#include "policies/neural/training/training_environment.hpp"
#include "policies/neural/training/training_folder.hpp"

// Trains a LoRA adapter on a language model, by supervised steps, reinforcement learning or both, as the
// recipe says. `querist train` fills in a Training and calls `train`. The trainer reaches the tasks and the
// simulated user only through a TrainingEnvironment. docs/training.md describes the recipes.
namespace querist::neural {

struct Training {
  Recipe recipe;
  checkpoints::Checkpoint start;
  /// The options of the `llm:` policy, as which the model plays.
  Options policy;
  TrainingEnvironment environment;
  /// True if the world has its own reference model for information gain, so the trained model need not be
  /// one.
  bool has_reference = false;
  /// The provenance to store with each checkpoint. The trainer fills in its step.
  checkpoints::Provenance provenance;
  Team team;
  /// The GPU that this process takes, unless `policy.device` names one.
  int card = 0;
  Warn warn;
  /// Called with each record of the log, including those of an earlier attempt that is being resumed.
  std::function<void(const checkpoints::LogRecord&)> watch;
  /// Called with a step's number and its rollouts, for each step whose rollouts the recipe saves.
  std::function<void(std::size_t, std::vector<Episode>)> save_rollouts;
};

Placement placement_of(const Training& training);

/// The settings of a new adapter. Throws an InputError for a target that the model lacks.
LoraSettings lora_settings(const Recipe& recipe, const Config& config);

/// The metric that chooses among a training's checkpoints.
std::string validation_metric(const Training& training);

/// Trains, or goes on where an earlier attempt was stopped. Returns the step of the chosen checkpoint. Every
/// process of the team calls it.
std::size_t train(const Training& training, TrainingFolder& folder);

}  // namespace querist::neural
