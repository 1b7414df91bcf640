#pragma once

#include "harness/core/policy.hpp"

namespace querist {

/// `llm:MODEL`: a served model, prompted.
PolicyEntry llm_policy();

}  // namespace querist
