#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/store/merge_runs.hpp"

namespace querist {
namespace {

struct MergeArguments : MergeRequest {
  bool json = false;
};

Exit merge_command(const MergeArguments& arguments) {
  const Merged merged = merge_runs(arguments, make_warner());
  const Exit status = report(merged.results, arguments.json);
  if (!merged.unfinished_grid.empty()) {
    throw Outage(
        fmt::format("{}: the grid is unfinished, so {} may lack some of its runs; resume it, and merge again",
                    merged.unfinished_grid.string(), arguments.out));
  }
  return status;
}

}  // namespace

void add_merge(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent,
      {"merge", "Joins the shards of a run or a grid", "querist merge shards/0 shards/1 --out merged"},
      merge_command, status);
  app.add_option("shards", arguments.shards, "Shards, or folders of them")->required();
  app.add_option("--out", arguments.out, "The folder for the whole run")->required();
}

}  // namespace querist
