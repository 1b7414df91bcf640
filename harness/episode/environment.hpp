#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "harness/core/episode.hpp"
#include "harness/core/measures.hpp"
#include "harness/core/simulators.hpp"
#include "harness/core/suite.hpp"

// The environment is the one state machine under `run`, the trainer, `querist env` and a study. A caller
// reads `view()` and calls `step` until `done()`; play.hpp has that loop.
namespace querist {

enum class AskMode : std::uint8_t { kOpen, kFixed, kNone };

/// In the order of the enumerators.
constexpr std::array<std::string_view, 3> kAskModeNames{"open", "fixed", "none"};

/// All that a score depends on, except the policy and the choice of tasks.
struct World {
  Suite suite;
  User user;
  Patience patience;
  Judge judge;
  // Each of these may be unset.
  Reference reference;
  Embedder embedder;
  Renderer renderer;
  Answerer answerer;
  Scorer scorer;

  AskMode ask = AskMode::kOpen;
  std::optional<int> max_questions;
  std::uint64_t seed = 0;
  /// What `utility` subtracts from the headline for each question.
  double question_cost = 0;
  std::shared_ptr<models::ModelPool> models;
  Rules rules;
  /// Downloads what the user and the judge will need, so that a lack shows before any episode is played.
  std::function<void()> fetch = [] {};
};

/// The most questions that a policy may ask on a task.
int question_cap(AskMode ask, std::optional<int> max_questions, const Task& task);

/// One episode in progress. The world and the task must outlive it.
class Environment {
 public:
  Environment(const World& world, const Task& task, int repeat);

  [[nodiscard]] const View& view() const { return view_; }
  [[nodiscard]] bool done() const { return done_; }

  /// Throws PolicyError for a move that the view forbids.
  void step(const Move& move);

  /// Ends the episode without an answer.
  void abort(Status status, std::string reason);

  // Privileged: not for policies.
  [[nodiscard]] const World& world() const { return *world_; }
  [[nodiscard]] const Task& task() const { return *task_; }
  [[nodiscard]] const Intent& intent() const { return task_->intents[episode_.intent]; }
  [[nodiscard]] const Episode& episode() const { return episode_; }

 private:
  void ask(const std::string& question);
  void allow_asking(bool allowed);
  void finish();

  const World* world_;
  const Task* task_;
  int cap_;
  View view_;
  Episode episode_;
  bool done_ = false;
};

/// The scores of a recorded episode. A missing one has none.
Scores score_episode(const World& world, const Task& task, const Episode& episode);

/// Adds the scores that follow from what a plugin reported of its moves. `scores` has the headline.
void add_reported_scores(Scores& scores, const Episode& episode, const std::string& headline);

/// Sets the episode's scores, once any answerer has answered. An outage leaves the episode missing, and a
/// later call mends that.
void settle_scores(const World& world, const Task& task, Episode& episode);

}  // namespace querist
