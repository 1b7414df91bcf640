#pragma once

#include <array>

#include "cli/flags.hpp"

// Each command has a file of its own, which declares its flags, calls the engine and prints the result.
namespace querist {

/// Adds a command to the program. Once the command has run, `status` holds its exit status.
using AddCommand = void(CLI::App& parent, Exit& status);

AddCommand add_run, add_score, add_compare, add_gate, add_power, add_select, add_regress, add_merge,
    add_submit, add_leaderboard, add_agreement, add_report, add_show, add_explain, add_themes, add_verify,
    add_rescore, add_audit, add_validate, add_study, add_synth, add_train, add_env, add_export, add_policy,
    add_doctor, add_prompt, add_list, add_data, add_completions;

/// A subcommand of `data`.
AddCommand add_data_check;

/// In the order of `querist --help`.
constexpr std::array kCommands{add_run,       add_score,   add_compare, add_gate,     add_power,
                               add_select,    add_regress, add_merge,   add_submit,   add_leaderboard,
                               add_agreement, add_report,  add_show,    add_explain,  add_themes,
                               add_verify,    add_rescore, add_audit,   add_validate, add_study,
                               add_synth,     add_train,   add_env,     add_export,   add_policy,
                               add_doctor,    add_prompt,  add_list,    add_data,     add_completions};

}  // namespace querist
