#include "harness/experiment/rescore.hpp"

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "library/built_in.hpp"

namespace querist {
namespace {

struct RescoreArguments : RescoreRequest {
  bool json = false;
};

Exit rescore_command(const RescoreArguments& arguments) {
  return report(rescore_runs(built_in_catalogs(), arguments, console_observer()), arguments.json);
}

}  // namespace

void add_rescore(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(parent,
                                      {"rescore", "Scores recorded dialogues again",
                                       "querist rescore runs/baseline --judge lexical --out rescored"},
                                      rescore_command, status);
  app.add_option("runs", arguments.runs, "Runs, or folders of runs")->required();
  app.add_option("--out", arguments.out, "The folder for the results; needed if any setting changes");
  for (const Role& role : kRoles) {
    if (const std::string name(role.name); role.only_scores) {
      app.add_option("--" + name, arguments.changes.parts[name], "As in `querist run`");
    }
  }
  app.add_option("--data", arguments.changes.data, "Where the run's data is now");
  add_repeatable(app, "--set", arguments.changes.options,
                 "PART.OPTION=VALUE, for an option that changes scores alone");
}

}  // namespace querist
