#pragma once

#include "harness/core/simulators.hpp"

namespace querist {

/// Some of the data's replies spell out the answer that the policy must find, and a model that has read the
/// table may do so too. This blanks the answer, unless the request holds it as well, or the task's own reply
/// is nothing but that answer.
Reply without_final_answer(Reply reply, const Conversation& conversation);

}  // namespace querist
