#pragma once

#include <string>

#include "harness/core/simulators.hpp"
#include "simulators/semantic/cues.hpp"
#include "simulators/semantic/question.hpp"
#include "simulators/semantic/terms.hpp"

namespace querist::semantic {

/// Whether a question touches the ambiguity, and why or why not.
struct Relevance {
  bool touches = false;
  std::string reason;
};

/// Decides whether a question is about what makes the request ambiguous. The intent must have a detail.
Relevance relevance_of(const Encoders& models, const Conversation& conversation, const Question& question,
                       const Readings& readings, const Cues& cues);

}  // namespace querist::semantic
