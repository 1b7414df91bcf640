#pragma once

#include "harness/run/player.hpp"

namespace querist {

/// A plugin has failed on every turn so far.
struct Hopeless : InputError {
  using InputError::InputError;
};

/// Stops a run early whose player fails on its first turns and manages none: with Hopeless, or with
/// Interrupted where it reports outages.
Player with_breaker(Player player);

/// A failure's message, with a plugin's last error output where it left any.
std::string full_message(const std::exception& failure);

}  // namespace querist
