#pragma once

#include <functional>

#include "harness/run/environment.hpp"
#include "harness/run/player.hpp"

namespace querist {

/// Plays one episode to its end. A policy's failure or an outage shows in its status.
Episode play(const World& world, const Player& player, const Task& task, int repeat);

}  // namespace querist
