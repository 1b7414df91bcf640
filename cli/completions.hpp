#pragma once

#include <string>
#include <vector>

namespace querist {

std::string completion_script(const std::string& shell);

/// The names that a command's flag takes. With none, the shell offers files.
std::vector<std::string> values_of_flag(const std::string& command, const std::string& flag);

}  // namespace querist
