#pragma once

#include "harness/core/settings.hpp"
#include "harness/core/suite.hpp"

// What a command does for the roles that checkpoints on disk play.
namespace querist {

bool is_checkpoint(const Spec& spec);

/// Makes each checkpoint's content its role's revision, so that it is reused, and refused, as a served model
/// with a declared revision is.
void pin_checkpoints(Settings& settings, const Warn& warn);

/// Gives a trained policy the prompting options of its training, where the settings leave them open.
void prompt_as_trained(Settings& settings, const Warn& warn);

/// Whether the policy is a checkpoint, or a plugin that names one, that was trained on some of these tasks'
/// clusters. That throws an InputError, unless the settings allow it.
bool check_held_out(const Settings& settings, const Suite& suite, const std::vector<std::size_t>& tasks,
                    const Warn& warn);

}  // namespace querist
