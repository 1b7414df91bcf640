#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace querist {

struct ValidateArguments {
  std::string user = Settings{}.user.text();
  std::string judge = Settings{}.judge.text();
  std::string against = "scripted";
  std::vector<std::string> options;
  std::vector<std::string> policies;
  std::vector<std::string> sections;
  std::string half = "held-out";
  std::optional<std::size_t> limit;
  std::string data;
  std::optional<double> max_cost;
  int threads = 0;
  bool json = false;
};

Exit validate_command(const ValidateArguments& arguments);

}  // namespace querist
