#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "harness/episode/player.hpp"
#include "harness/plugin/protocol.hpp"

namespace querist::plugins {

/// A started plugin of either kind.
struct Plugin {
  Hello hello;
  /// The checksums of its files.
  std::string files;
  int workers = 1;
  /// Safe from many threads.
  std::function<Response(std::int64_t id, const std::string& message)> exchange;
};

/// Seats a plugin where it can see nothing but the view.
Player seat(Plugin plugin, const PlayerRequest& request);

OptionSpec prompt_option();
OptionSpec revision_option();

}  // namespace querist::plugins
