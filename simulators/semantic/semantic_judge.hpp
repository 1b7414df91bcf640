#pragma once

#include <memory>

#include "harness/core/simulators.hpp"
#include "simulators/semantic/terms.hpp"

namespace querist {

SimulatorEntry<Judge> semantic_judge(const std::shared_ptr<const semantic::Encoders>& models);

}  // namespace querist
