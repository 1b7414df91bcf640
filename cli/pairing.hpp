#pragma once

#include "cli/commands.hpp"
#include "results/compare/gate.hpp"

// From a command's arguments to runs that are paired by task.
namespace querist {

Matching matching_of(const std::string& over, bool on_common);

Gate gate_of(const PairArguments& arguments);

}  // namespace querist
