#pragma once

#include "harness/core/simulators.hpp"

namespace querist {

/// Blanks the final answer out of a reply. Some of the data's replies spell out the answer that the policy
/// must find, and a model that has read the table may do so too. The answer stays if the request holds it as
/// well, or if the task's own reply is nothing but that answer.
Reply without_final_answer(Reply reply, const Conversation& conversation);

}  // namespace querist
