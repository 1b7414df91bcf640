#pragma once

#include <functional>

#include "harness/episode/environment.hpp"
#include "harness/episode/player.hpp"

// The episode loop: it takes moves from a player and applies them to an Environment until the episode ends.
// The runner, the trainer and the cheats of `querist validate` play their episodes through it.
//
//   const Episode episode = play(world, player, world.suite.tasks.front(), /*repeat=*/0);
//   const bool asked = !episode.dialogue.empty();
namespace querist {

/// Calls `move` and applies its result. A PolicyError or an Outage ends the episode, and shows in its status.
void advance(Environment& environment, const std::function<Move()>& move);

/// Plays one episode to its end.
Episode play(const World& world, const Player& player, const Task& task, int repeat);

}  // namespace querist
