#pragma once

#include "harness/core/simulators.hpp"

namespace querist {

SimulatorEntry<User> llm_user();
SimulatorEntry<Judge> llm_judge();

}  // namespace querist
