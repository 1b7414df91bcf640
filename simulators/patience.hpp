#pragma once

#include "harness/core/simulators.hpp"

namespace querist {

SimulatorEntry<Patience> patient();
SimulatorEntry<Patience> impatient();
SimulatorEntry<Patience> satisficing();

}  // namespace querist
