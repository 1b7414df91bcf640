#pragma once

#include <string>
#include <vector>

#include "harness/core/options.hpp"
#include "harness/io/json_output.hpp"

namespace querist::models {

/// The options of a model in any role.
std::vector<OptionSpec> server_options();
/// The options of a model that chats, with its role's default cap on tokens.
std::vector<OptionSpec> model_options(const std::string& max_tokens);
/// The option that names a file in place of a role's built-in prompt.
OptionSpec prompt_option();

/// The object in the option `extra`, which is empty where that is unset.
JsonOutput extra_fields(const std::string& role, const Options& options);

/// Throws an InputError for an option that only a server can obey.
void check_checkpoint_options(const std::string& role, const Options& options);

/// Whether the role has the option `precision`, and it is bf16.
bool is_in_bf16(const Options& options);

}  // namespace querist::models
