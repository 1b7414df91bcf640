#pragma once

#include "harness/core/measures.hpp"
#include "harness/core/simulators.hpp"

namespace querist {

SimulatorEntry<Reference> llm_reference();

}  // namespace querist
