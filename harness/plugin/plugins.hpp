#pragma once

#include "harness/episode/player.hpp"

namespace querist {

/// `exec:COMMAND`: children that speak the plugin protocol on their standard streams.
PlayerEntry exec_player();

/// `native:LIBRARY`: the same messages, through querist/plugin.h.
PlayerEntry native_player();

}  // namespace querist
