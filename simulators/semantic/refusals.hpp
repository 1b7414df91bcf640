#pragma once

#include <optional>

#include "harness/core/simulators.hpp"
#include "simulators/semantic/question.hpp"

namespace querist::semantic {

/// Returns the reply to a turn that is no real question: a sign-off, a list of words, an echo of the request
/// or the context, or "tell me everything". For a real question it returns nothing. It does not see the
/// intent, so it cannot give away whether anything is hidden.
std::optional<Reply> refusal_of(const Question& question, const Prompt& prompt);

}  // namespace querist::semantic
