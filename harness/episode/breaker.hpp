#pragma once

#include "harness/episode/player.hpp"

namespace querist {

/// A plugin has failed on every turn so far.
struct PluginUnusable : InputError {
  using InputError::InputError;
};

/// Stops a run early whose player fails on its first turns and manages none: with PluginUnusable, or with
/// Interrupted where it reports outages.
/// A shard may start at any task, so there one task's repeats prove nothing.
Player with_breaker(Player player, bool is_shard = false);

}  // namespace querist
