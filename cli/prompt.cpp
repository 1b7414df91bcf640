#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/models/prompt_file.hpp"

namespace querist {
namespace {

struct PromptArguments {
  std::string role;
};

Exit prompt_command(const PromptArguments& arguments) {
  print(models::built_in_prompt(arguments.role));
  return Exit::kDone;
}

}  // namespace

void add_prompt(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(parent,
                                      {"prompt", "Prints a built-in prompt, to edit and use as ROLE.prompt",
                                       "querist prompt policy > policy.txt"},
                                      prompt_command, status);
  app.add_option("role", arguments.role, "policy, user, judge, reference, auditor or writer")->required();
}

}  // namespace querist
