#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "library/built_in.hpp"
#include "suites/synthesis/synthesize.hpp"

namespace querist {
namespace {

struct SynthArguments : SynthRequest {
  bool json = false;
};

std::string yields_table(const JsonOutput& report) {
  std::vector<Strings> rows{{"sources", report["sources"].dump()}, {"written", report["written"].dump()}};
  for (const auto& [reason, sources] : report["dropped"].items()) {
    rows.push_back({"dropped", std::to_string(sources.size()), reason});
  }
  rows.push_back(report["missing"] == 0
                     ? Strings{"file", "", report["file"]}
                     : Strings{"INCOMPLETE", report["missing"].dump(), "--resume finishes them"});
  return aligned(rows);
}

Exit synth_command(const SynthArguments& arguments) {
  const Synthesis made = synthesize(built_in_catalogs(), arguments, console_observer());
  print(arguments.json ? made.report
                       : yields_table(JsonOutput::parse(made.report)) + usage_table(made.usage));
  if (made.missing > 0) {
    return Exit::kIncomplete;
  }
  return made.has_file ? Exit::kDone : Exit::kFailedCheck;
}

}  // namespace

void add_synth(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent,
      {"synth", "Has a model write instances for docci or movielens",
       "querist synth --suite docci --split sample --model qwen@http://127.0.0.1:8000/v1 --out instances"},
      synth_command, status);
  app.add_option("--model", arguments.model, "The writer, as NAME@URL")->required();
  app.add_option("--out", arguments.out, "The folder for the instances")->required();
  for (const std::string flag : {"suite", "data", "encoding", "split", "limit"}) {
    add_repeatable(app, "--" + flag, arguments.axes[flag], "As in `querist run`");
  }
  add_repeatable(app, "--judge", arguments.axes["judge"],
                 "Checks requests, beside the lexical judge (default: the writer)");
  app.add_option("--concurrency", arguments.concurrency, "Default: 16")->check(CLI::Range(1, kMostThreads));
  add_repeatable(app, "--set", arguments.options, "PART.OPTION=VALUE, for the writer, judge or suite");
}

}  // namespace querist
