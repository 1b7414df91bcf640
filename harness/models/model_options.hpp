#pragma once

#include <string>
#include <vector>

#include "harness/core/options.hpp"

namespace querist::models {

/// The options of a model in any role.
std::vector<OptionSpec> server_options();
/// The options of a model that chats, with its role's default cap on tokens.
std::vector<OptionSpec> model_options(const std::string& max_tokens);
/// The option that names a file in place of a role's built-in prompt.
OptionSpec prompt_option();

}  // namespace querist::models
