#pragma once

#include <string>
#include <string_view>

#include "harness/core/view.hpp"

namespace querist::models {

/// Servers turn "<|im_end|>", "</s>" or "[INST]" in a message into the control token itself, and do not say
/// which tokens their model has. This puts a space after the bracket of anything of that shape, so that it
/// stays text.
std::string without_control_tokens(std::string_view text);

/// Takes the control tokens out of the policy's own questions in a view.
View without_control_tokens(View view);

}  // namespace querist::models
