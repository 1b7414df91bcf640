#pragma once

#include <functional>

#include "harness/episode/environment.hpp"
#include "harness/episode/player.hpp"

namespace querist {

/// Takes one step. A policy's failure or an outage ends the episode, and shows in its status.
void advance(Environment& environment, const std::function<Move()>& move);

/// Plays one episode to its end.
Episode play(const World& world, const Player& player, const Task& task, int repeat);

}  // namespace querist
