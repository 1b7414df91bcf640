#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "library/built_in.hpp"
#include "results/compare/selection.hpp"

namespace querist {
namespace {

struct SelectArguments {
  std::vector<std::string> runs;
  std::string metric;
  std::string by;
  std::string over;
  bool on_common = false;
  bool json = false;
};

Exit select_command(const SelectArguments& arguments) {
  std::vector<StoredRun> runs = read_finished(arguments.runs);
  if (arguments.on_common) {
    keep_common_tasks(runs);
  }
  const Manifest& first = runs.front().manifest;
  const std::string by = arguments.by.empty() && first.settings.tags.contains("step") ? "step" : arguments.by;
  const std::vector<Checkpoint> checkpoints = rank_checkpoints(
      runs, by, arguments.metric.empty() || arguments.metric == kHeadline ? first.headline : arguments.metric,
      matching_of(built_in_catalogs(), arguments.over, arguments.on_common));
  if (first.settings.split == "test") {
    notice(
        "warning: these runs are on the test split; choose on validation, or the test score is no longer "
        "held out");
  }
  JsonOutput json{
      {"metric", checkpoints.front().against_best.metric}, {"best", nullptr}, {"tied", JsonOutput::array()}};
  json.update(setting_json(first));
  Exit status = Exit::kDone;
  for (const Checkpoint& checkpoint : checkpoints) {
    const Comparison& gap = checkpoint.against_best;
    json["curve"].push_back(
        {{"name", checkpoint.name},
         {"run", checkpoint.side.folder()},
         {"value", gap.tasks == 0 ? JsonOutput() : JsonOutput(gap.candidate)},
         {"difference", gap.difference ? JsonOutput(gap.difference->value) : nullptr},
         {"ci", gap.difference ? JsonOutput{gap.difference->inference.low, gap.difference->inference.high}
                               : nullptr},
         {"p_adjusted", gap.p_adjusted},
         {"standing", checkpoint.standing}});
    if (checkpoint.standing == "best") {
      json["best"] = checkpoint.name;
    } else if (checkpoint.standing == "tied") {
      json["tied"].push_back(checkpoint.name);
    } else if (checkpoint.standing == "incomplete") {
      status = Exit::kIncomplete;
    } else if (checkpoint.standing == "undefined") {
      notice("warning: " + quote(checkpoint.name) +
             " cannot be tested, which needs paired tasks in more than one cluster");
    }
  }
  print(arguments.json ? pretty(json) : plain(curve_table(checkpoints, by)));
  return status;
}

}  // namespace

void add_select(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(parent,
                                      {"select", "Finds the best checkpoint, and those tied with it",
                                       "querist select runs --metric recovery"},
                                      select_command, status);
  app.add_option("runs", arguments.runs, "Runs, or folders of runs")->required();
  app.add_option("--metric", arguments.metric, "Default: the headline");
  app.add_option("--by", arguments.by,
                 "The tag that orders the curve (default: step, or else the folders' names)");
}

}  // namespace querist
