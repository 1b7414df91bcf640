#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "cli/pairing.hpp"
#include "harness/store/outputs.hpp"
#include "metrics/text/unicode.hpp"
#include "results/compare/gate_output.hpp"
#include "results/compare/sample_size.hpp"
#include "results/compare/selection.hpp"

// The commands that pair runs by task: compare, power and select.
namespace querist {
namespace {

void keep_common_tasks(std::vector<StoredRun>& runs) {
  std::map<std::string, std::set<const StoredRun*>> holders;
  for (const StoredRun& run : runs) {
    std::ranges::for_each(run.episodes, [&](const Episode& episode) { holders[episode.task].insert(&run); });
  }
  for (StoredRun& run : runs) {
    std::erase_if(run.episodes,
                  [&](const Episode& episode) { return holders[episode.task].size() < runs.size(); });
    if (run.episodes.empty()) {
      throw InputError("the runs have no task in common");
    }
  }
}

std::string count_text(const std::optional<std::size_t>& count) {
  return count ? std::to_string(*count) : "no number";
}

}  // namespace

Exit compare_command(const CompareArguments& arguments) {
  const bool lenient =
      choose("choice for --inconclusive", arguments.inconclusive, Strings{"fail", "pass"}) == 1;
  const Gate gate = gate_of(arguments);
  check_outputs({arguments.junit, arguments.markdown}, inputs_of_runs({arguments.base, arguments.candidate}));
  std::ranges::for_each(gate.warnings, make_warner());
  if (!arguments.junit.empty()) {
    write_out(arguments.junit, gate_junit(gate, lenient));
  }
  if (!arguments.markdown.empty()) {
    write_out(arguments.markdown, gate_markdown(gate));
  }
  if (arguments.junit != "-" && arguments.markdown != "-") {
    print(arguments.json ? gate_json(gate) : gate_text(gate));
  }
  // In the order of the verdicts.
  return std::array{Exit::kDone, lenient ? Exit::kDone : Exit::kInconclusive, Exit::kIncomplete,
                    Exit::kFailedCheck}
      .at(static_cast<std::size_t>(gate.verdict));
}

Exit power_command(const PowerArguments& arguments) {
  const Gate gate = gate_of(arguments);
  Table table{
      .rows = {{"suite", "metric", "tasks", "repeats", "detectable", "to detect", "tasks needed",
                "or repeats"}},
      .notes = {fmt::format("At the 5% level, with {:g}% power. A pilot's own error is noisy, so leave room.",
                            100 * arguments.power)}};
  JsonOutput rows = JsonOutput::array();
  for (const Comparison& pilot : gate.comparisons) {
    if (pilot.task_error.variance == 0 || pilot.aimed_margin == 0) {
      throw InputError(fmt::format("{} {}: {}", pilot.label(), pilot.metric,
                                   pilot.aimed_margin == 0
                                       ? "--difference must be above 0"
                                       : "a pilot needs two different policies, and more than one cluster"));
    }
    if (pilot.difference->method.starts_with("gaffke")) {
      table.notes.push_back(fmt::format(
          "{} {}: {} tasks differ, too few or too alike to show their spread, so the needs are overstated.",
          pilot.label(), pilot.metric, pilot.differing));
    }
    const Needs needs = needs_of(pilot, pilot.aimed_margin, arguments.power);
    if (pilot.manifest && pilot.manifest->tasks_available > 0 &&
        needs.tasks > pilot.manifest->tasks_available) {
      table.notes.push_back(
          fmt::format("{} {}: the split has only {} tasks, so it cannot show that difference.", pilot.label(),
                      pilot.metric, pilot.manifest->tasks_available));
    }
    table.rows.push_back({pilot.label(), pilot.metric, std::to_string(pilot.tasks),
                          std::to_string(pilot.repeats), decimals(needs.detectable, 4),
                          fmt::format("{:.4g}", pilot.aimed_margin), count_text(needs.tasks),
                          pilot.repeat_variance ? count_text(needs.repeats) : "unknown"});
    rows.push_back({{"suite", pilot.suite},
                    {"condition", pilot.condition},
                    {"metric", pilot.metric},
                    {"n", pilot.tasks},
                    {"clusters", pilot.clusters},
                    {"repeats", pilot.repeats},
                    {"se", pilot.se()},
                    {"detectable", needs.detectable},
                    {"difference", pilot.aimed_margin},
                    {"tasks_needed", or_null(needs.tasks)},
                    {"repeats_needed", or_null(needs.repeats)}});
  }
  if (gate.comparisons.front().repeats == 1) {
    table.notes.emplace_back("What repeats would add shows only in a pilot with --repeats 2 or more.");
  }
  std::ranges::copy(setting_notes(gate), std::back_inserter(table.notes));
  print(arguments.json ? pretty({{"power", arguments.power}, {"comparisons", rows}}) : plain(table));
  if (std::ranges::any_of(gate.comparisons, [](const Comparison& pilot) { return pilot.missing > 0; })) {
    notice("warning: the pilot has missing episodes, which are left out");
    return Exit::kIncomplete;
  }
  return Exit::kDone;
}

Exit select_command(const SelectArguments& arguments) {
  std::vector<StoredRun> runs = read_finished(arguments.runs);
  if (arguments.on_common) {
    keep_common_tasks(runs);
  }
  const Manifest& first = runs.front().manifest;
  const std::string by = arguments.by.empty() && first.settings.tags.contains("step") ? "step" : arguments.by;
  const std::vector<Checkpoint> checkpoints = rank_checkpoints(
      runs, by, arguments.metric.empty() || arguments.metric == kHeadline ? first.headline : arguments.metric,
      matching_of(arguments.over, arguments.on_common));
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

}  // namespace querist
