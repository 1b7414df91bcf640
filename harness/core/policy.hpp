#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/core/catalog.hpp"
#include "harness/core/view.hpp"

namespace querist {

/// A solved task from the training split.
struct Example {
  std::string request;
  std::string answer;
  /// The request's readings, each a question of its own; empty where it is clear.
  std::vector<PastTurn> readings;
  /// The details or entries that the request left out.
  std::vector<std::string> hidden;
};

/// What a policy is told before the first task.
struct Briefing {
  TaskKind kind = TaskKind::kAnswer;
  /// Reads the training split, which may be empty. It shares no task with the run.
  std::function<std::vector<Example>()> training;
  Setup setup;
};

/// Called from many threads at once, and must carry nothing from one episode to another.
/// Throws PolicyError for a failure of its own, and Outage for somebody else's.
using Policy = std::function<Move(const View&)>;

/// A policy that is not made for this kind of task throws it when it is built.
struct Unsuited : InputError {
  using InputError::InputError;
};

struct PolicyEntry {
  Listing listing;
  /// Changes whenever the policy's moves do, so that a stored run is not continued by another policy.
  std::string revision;
  std::function<Policy(const Briefing&)> make;
};

}  // namespace querist
