#pragma once

#include <map>
#include <string>
#include <vector>

namespace querist {

struct Outline {
  std::string name;
  std::vector<Outline> commands;
  /// By flag.
  std::map<std::string, bool> takes_value;
};

/// For a shell's name, its script. The scripts call back with "next" and the words so far, and get a line for
/// each way to finish the last. With none, the shell offers files.
std::string completions(const Outline& program, const std::vector<std::string>& words);

}  // namespace querist
