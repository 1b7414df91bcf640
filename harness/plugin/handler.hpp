#pragma once

#include <functional>
#include <string>

#include "harness/episode/player.hpp"

namespace querist::plugins {

/// A plugin that is called, and not started: it takes one message of the protocol, and returns its reply.
using Handler = std::function<std::string(const std::string& message)>;

/// Greets it, and calls it from no more threads at once than its hello allows. `files` are the checksums of
/// its files, if it has any.
Player seat_handler(Handler handler, std::string files, const PlayerRequest& request);

}  // namespace querist::plugins
