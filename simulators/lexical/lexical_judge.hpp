#pragma once

#include "harness/core/simulators.hpp"

namespace querist {

SimulatorEntry<Judge> lexical_judge();

}  // namespace querist
