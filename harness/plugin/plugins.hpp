#pragma once

#include "harness/episode/player.hpp"
#include "harness/plugin/handler.hpp"

namespace querist {

/// `exec:COMMAND`: children that speak the plugin protocol on their standard streams.
PlayerEntry exec_player();

/// `native:LIBRARY`: the same messages, through querist/plugin.h.
PlayerEntry native_player();

/// Gives the function of a name, or throws an InputError.
using FindFunction = std::function<plugins::Handler(const std::string& name)>;

/// `function:NAME`: the same messages, to a function of the program that starts the run. Without `find`, such
/// a run can be read, verified and rescored, but not played.
PlayerEntry function_player(FindFunction find);

}  // namespace querist
