#pragma once

#include <string>

#include "harness/core/simulators.hpp"
#include "simulators/semantic/cues.hpp"
#include "simulators/semantic/question.hpp"
#include "simulators/semantic/terms.hpp"

namespace querist::semantic {

/// Whether a question touches the ambiguity, and why or why not.
struct Bearing {
  bool touches = false;
  std::string reason;
};

/// The intent must have a reading to tell.
Bearing bearing_of(const Encoders& models, const Conversation& conversation, const Question& question,
                   const Readings& readings, const Cues& cues);

}  // namespace querist::semantic
