#pragma once

#include <functional>
#include <map>
#include <span>

#include "harness/core/episode.hpp"
#include "harness/core/measures.hpp"
#include "harness/core/policy.hpp"

namespace querist::neural {

struct Demonstration {
  View view;
  Move move;
};

/// The tasks and the environment, as far as a trainer may see them. A task is named by its index in the list
/// of training tasks, or of validation tasks.
struct TrainingEnvironment {
  std::size_t tasks = 0;
  std::size_t validation_tasks = 0;
  /// The training tasks, in sets that take turns to fill a step. No set is empty.
  std::vector<std::vector<std::size_t>> strata;
  std::string headline;
  /// Whether the user, the judge or another role is played by a model or a program, whose calls may take
  /// long.
  bool calls_models = false;

  /// `play` runs a training task, and `validate` a validation task. The same task and repeat always meet the
  /// same intent and patience. Both are safe from many threads.
  std::function<Episode(std::size_t task, int repeat, const Policy&)> play;
  std::function<Episode(std::size_t task, const Policy&)> validate;
  /// What a policy sees on the first turn of a training task.
  std::function<View(std::size_t task)> first_view;
  /// Returns a teacher's moves on a task, or none if the teacher fails.
  std::function<std::vector<Demonstration>(std::size_t task, int repeat)> demonstrate;
  /// The information gain of each exchange.
  std::function<std::vector<double>(std::size_t task, const Episode&, const Reference&)> gains;
  /// Each metric's value, as `querist run` would give it.
  std::function<std::map<std::string, double>(std::span<const Episode>)> measure;
};

}  // namespace querist::neural
