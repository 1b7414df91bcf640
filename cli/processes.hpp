#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.hpp"

// Starts and watches the processes of one training on this machine.
namespace querist {

/// The status of a watched process that ended, without a message, because another had.
constexpr Exit kLostTeammate{75};

/// Runs `count` programs, each with the words that `command` gives for its rank. When one fails, the others
/// are ended too, and only the cause is reported. They all end if this process is killed.
Exit run_processes(std::size_t count, const std::function<std::vector<std::string>(std::size_t)>& command);

/// Replaces this process by the program. It returns only by throwing.
[[noreturn]] void become(std::vector<std::string> words);

}  // namespace querist
