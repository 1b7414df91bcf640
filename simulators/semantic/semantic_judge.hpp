#pragma once

#include <memory>

#include "harness/core/simulators.hpp"
#include "simulators/semantic/terms.hpp"

// The semantic judge decides which hidden details a final description states. It credits paraphrases, with
// the help of two small pretrained encoders, and needs no server.
namespace querist {

SimulatorEntry<Judge> semantic_judge(const std::shared_ptr<const semantic::Encoders>& models);

}  // namespace querist
