#pragma once

#include <string>
#include <vector>

#include "harness/core/settings.hpp"
#include "harness/episode/environment.hpp"
#include "harness/episode/player.hpp"
#include "study/session.hpp"

namespace querist::study {

/// Returns the world in which an arm's dialogues are played: with its asking mode and cap, but with no tasks
/// and no scoring, so that it is cheap to copy.
World dialogue_world(World world, const Settings& arm);

/// What an assistant did with its turn.
struct AssistantTurn {
  Move move;
  /// Set if the policy failed, or made a move that the rules forbid. That ends the round.
  std::optional<std::string> error;
};

/// Puts a stored round through the environment that `run` uses, with the person's replies in the place of a
/// simulated user. A server thus keeps no episode in memory, and has none to lose.
class Replay {
 public:
  /// Takes the `dialogue_world` of the round's arm.
  Replay(World world, Task task, const Round& round);
  Replay(const Replay&) = delete;
  Replay(Replay&&) = delete;
  Replay& operator=(const Replay&) = delete;
  Replay& operator=(Replay&&) = delete;
  ~Replay() = default;

  /// Gets the player's next move in a round that waits for one. It passes an Outage on.
  AssistantTurn next_turn(const Player& player);

  /// The task, with the round's request.
  [[nodiscard]] const Task& task() const { return task_; }
  /// The episode of a round that has ended. It has no real scores.
  [[nodiscard]] const Episode& episode() const { return environment_.episode(); }

 private:
  World world_;
  Task task_;
  /// It points at the two above.
  Environment environment_;
};

}  // namespace querist::study
