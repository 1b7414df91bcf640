#include <algorithm>

#include "cli/commands.hpp"
#include "cli/guard.hpp"
#include "harness/core/version.hpp"

namespace querist {
namespace {

/// The parser's own message for a misspelt command does not list the valid ones.
void check_command_names(const CLI::App& root, std::span<char*> words) {
  const CLI::App* app = &root;
  for (const std::string_view word : words) {
    const std::vector<const CLI::App*> commands = app->get_subcommands({});
    if (commands.empty() || word.starts_with('-')) {
      return;
    }
    Strings names;
    std::ranges::transform(commands, std::back_inserter(names), &CLI::App::get_name);
    app = commands[choose("command", word, names)];
  }
}

Exit dispatch(std::span<char*> words) {
  Exit status = Exit::kDone;
  CLI::App app("Measures how well an assistant asks clarifying questions.", "querist");
  app.set_version_flag("--version", "querist " + version());
  app.require_subcommand(1);
  // An example must stay as it is typed.
  app.get_formatter()->enable_footer_formatting(false);
  for (AddCommand* add : kCommands) {
    add(app, status);
  }
  check_command_names(app, words.subspan(1));
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::kDone : Exit::kBadInput;
  }
  return status;
}

}  // namespace
}  // namespace querist

int main(int argc, char** argv) {
  return querist::guarded([&] { return querist::dispatch({argv, static_cast<std::size_t>(argc)}); });
}
