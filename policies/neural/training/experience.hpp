#pragma once

#include "policies/neural/training/actor.hpp"
#include "policies/neural/training/recipe.hpp"

namespace querist::neural {

/// What one step learns from, and the numbers that the log keeps of it.
struct Experience {
  Batch batch;
  std::map<std::string, double> values;
  /// The rollouts as they are saved, group by group. A supervised step has none.
  std::vector<Episode> episodes;
};

/// Gathers each step's experience. That depends on the step and the weights alone, so a resumed training
/// gathers the same. The recipe, the environment and the actor must outlive the gatherer.
struct Gatherer {
  const Recipe* recipe;
  const TrainingEnvironment* environment;
  const Actor* actor;
  /// Calls its argument with a reference model for information gain, where the world has none. May be unset.
  std::function<void(const std::function<void(const Reference&)>&)> with_reference;

  /// Returns the score that the recipe rewards. Throws an InputError if the episode has none of that name.
  [[nodiscard]] double reward_in(const Episode& episode) const;
  /// Steps count from 1 within their stage, which is "warm_start" or "train".
  [[nodiscard]] Experience demonstrations(const std::string& stage, std::size_t step) const;
  [[nodiscard]] Experience rollouts(std::size_t step) const;
};

}  // namespace querist::neural
