#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/guard.hpp"
#include "harness/plugin/env_streams.hpp"
#include "harness/text/words.hpp"
#include "library/built_in.hpp"

namespace querist {
namespace {

/// Work that is under way cannot be cancelled, and the children end with us however we end.
void end_on_failure(const std::function<void()>& work) {
  const int status = guarded([&] {
    work();
    return Exit::kDone;
  });
  if (status != 0) {
    std::_Exit(status);
  }
}

Exit env_command(const EnvRequest& arguments) {
  const EnvServer::Stop stop =
      serve_environment(built_in_catalogs(), arguments,
                        {.print = print,
                         .end_on_failure = end_on_failure,
                         .hang_up = [] { std::_Exit(static_cast<int>(Exit::kIncomplete)); },
                         .warn = make_warner()});
  // In the order of the stops.
  return std::array{Exit::kDone, Exit::kIncomplete, Exit::kBadInput}.at(static_cast<std::size_t>(stop));
}

}  // namespace

void add_env(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent,
                  {"env", "Serves the environment over JSON Lines, to train with other tools",
                   R"(echo '{"type": "reset", "task": 0}' | querist env --suite ambignq --split sample)"},
                  env_command, status);
  for (const GridFlag& flag : grid_flags()) {
    if (!is_one_of(flag.name, "policy repeats name")) {
      add_repeatable(app, "--" + std::string(flag.name), arguments.axes[std::string(flag.name)],
                     std::string(flag.help));
    }
  }
  app.add_option("--concurrency", arguments.concurrency, "The most steps that wait on a model (default: 16)")
      ->check(CLI::Range(1, kMostThreads));
  add_repeatable(app, "--set", arguments.options, "PART.OPTION=VALUE, or policy.prompt=FILE");
}

}  // namespace querist
