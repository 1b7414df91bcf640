#include "harness/experiment/verify.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "library/built_in.hpp"
#include "results/board/pins.hpp"

namespace querist {
namespace {

struct VerifyArguments {
  Strings runs;
  Rescoring changes;
  std::string board;
  bool json = false;
};

constexpr const char* kLimit =
    "This cannot prove who wrote the answers, or that they were written without the gold ones. Only running "
    "the policy again can.";

std::string verification_text(const Verification& found, const std::string& verdict) {
  constexpr std::size_t kMostShown = 10;
  std::vector<Strings> rows{{fmt::format("{}: {}; {} episodes, {} missing", found.folder.string(), verdict,
                                         found.episodes, found.missing)}};
  for (const std::string& fault : std::span(found.faults).first(std::min(found.faults.size(), kMostShown))) {
    rows.push_back({"  " + fault});
  }
  if (found.faults.size() > kMostShown) {
    rows.push_back({fmt::format("  and {} more", found.faults.size() - kMostShown)});
  }
  if (!found.trusted.empty()) {
    rows.push_back({"  taken on trust: " + join(found.trusted, "; ")});
  }
  return aligned(rows);
}

Exit verify_runs_command(const VerifyArguments& arguments) {
  const VerifyRequest request{
      .runs = arguments.runs, .changes = arguments.changes, .also_check = board_check(arguments.board)};
  Exit status = Exit::kDone;
  JsonOutput runs;
  std::string text;
  for (const Verification& found : verify_runs(built_in_catalogs(), request, make_warner())) {
    std::string verdict = "consistent";
    if (!found.faults.empty()) {
      verdict = "FAILED";
      status = Exit::kFailedCheck;
    } else if (found.missing > 0) {
      verdict = "incomplete";
      status = status == Exit::kDone ? Exit::kIncomplete : status;
    }
    runs.push_back({{"run", found.folder.string()},
                    {"verdict", lower(verdict)},
                    {"episodes", found.episodes},
                    {"missing", found.missing},
                    {"faults", found.faults},
                    {"trusted", found.trusted}});
    text += verification_text(found, verdict);
  }
  print(arguments.json ? pretty({{"runs", runs}, {"limit", kLimit}}) : fmt::format("{}\n{}\n", text, kLimit));
  return status;
}

}  // namespace

void add_verify(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent,
      {"verify", "Recomputes a run from its transcripts and its data", "querist verify runs/baseline"},
      verify_runs_command, status);
  app.add_option("runs", arguments.runs, "Runs, or folders of runs")->required();
  app.add_option("--data", arguments.changes.data, "Your own copy of the data");
  app.add_option("--board", arguments.board, "A board file, whose columns every run must fit");
  add_repeatable(app, "--set", arguments.changes.options, "ROLE.prompt=FILE, where a prompt has moved");
}

}  // namespace querist
