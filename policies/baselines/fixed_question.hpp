#pragma once

#include "harness/core/policy.hpp"

namespace querist {

/// The policy `fixed_question`, which asks the same question once on every task, and then answers as
/// `baseline` does. It is the floor for a policy that claims to ask well.
PolicyEntry fixed_question_policy();

}  // namespace querist
