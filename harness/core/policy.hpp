#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/core/catalog.hpp"
#include "harness/core/view.hpp"

// The interface of a policy, which is the assistant under test. On each turn it sees a View (view.hpp), and
// either asks a question or gives its final answer. The code under policies/ implements it.
//
//   const Policy ask_once = [](const View& view) {
//     return view.may_ask && view.dialogue.empty() ? Move::ask("Which year?") : Move::answer("1999");
//   };
namespace querist {

/// A solved task from the training split.
struct Example {
  std::string request;
  std::string answer;
  /// The request's possible readings, each as a question with its answer. Empty where the request is clear.
  std::vector<PastTurn> readings;
  /// The details or entries that the request left out.
  std::vector<std::string> hidden;
  /// On a task of hidden facts, the questions that draw them out.
  std::vector<std::string> questions;
};

/// What a policy is told before the first task.
struct PolicySetup {
  TaskKind kind = TaskKind::kAnswer;
  /// Reads the training split, which may be empty. It shares no task with the run.
  std::function<std::vector<Example>()> training;
  Setup setup;
  /// The tasks are profiles whose keys are not shown.
  bool has_hidden_keys = false;
  /// The suite and its version, such as "pacific@1".
  std::string protocol;
};

/// A policy is called from many threads at once, and must carry nothing from one episode to another. It
/// throws PolicyError for a failure of its own, and Outage when something that it depends on is down.
using Policy = std::function<Move(const View&)>;

/// Thrown when a policy is built for a kind of task that it does not support.
struct UnsupportedTask : InputError {
  using InputError::InputError;
};

/// A policy as it is registered: how it is listed, and how to build it.
struct PolicyEntry {
  Listing listing;
  /// Changes whenever the policy's moves do, so that a stored run is not continued by another policy.
  std::string revision;
  std::function<Policy(const PolicySetup&)> make;
};

}  // namespace querist
