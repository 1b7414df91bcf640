#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/experiment/run_grid.hpp"
#include "harness/plugin/caller_link.hpp"
#include "library/built_in.hpp"

namespace querist {
namespace {

struct RunArguments : RunRequest {
  bool dry_run = false;
  bool json = false;
  std::optional<int> caller_socket;
};

Exit run_command(const RunArguments& arguments) {
  if (arguments.dry_run) {
    report_estimate(dry_run_grid(built_in_catalogs(), arguments, console_observer()), arguments.json);
    return Exit::kDone;
  }
  if (!arguments.caller_socket) {
    return report(run_grid(built_in_catalogs(), arguments, console_observer()), arguments.json);
  }
  CallerLink caller(*arguments.caller_socket);
  Observer observer = console_observer();
  observer.progress = std::bind_front(&CallerLink::report_progress, &caller);
  const Catalogs catalogs = built_in_catalogs([&](const std::string& /*name*/) -> plugins::Handler {
    return std::bind_front(&CallerLink::exchange, &caller);
  });
  return report(run_grid(catalogs, arguments, observer), arguments.json);
}

}  // namespace

void add_run(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent,
                  {"run", "Runs policies on suites; a repeated flag spans a grid",
                   "querist run --suite docci --split sample --policy baseline --out runs/baseline\nquerist "
                   "run --suite docci --split sample --policy voi --out runs/voi"},
                  run_command, status);
  add_grid_flags(app, arguments);
  app.add_option("--shard", arguments.shard,
                 "I/N: plays every Nth task, counting from 0; `merge` joins the shards");
  app.add_option("--replay", arguments.replay,
                 "Takes every model's replies from this run, and calls no server")
      ->check(CLI::ExistingDirectory);
  app.add_flag("--dry-run", arguments.dry_run, "Estimates the calls, tokens and cost, and runs nothing");
  // The Python package gives this one, and the help leaves it out.
  app.add_option("--caller-socket", arguments.caller_socket)->group("");
}

}  // namespace querist
