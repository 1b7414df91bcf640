#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "library/built_in.hpp"
#include "results/labels.hpp"
#include "simulators/audit/run_audit.hpp"

namespace querist {
namespace {

struct AuditArguments : AuditRequest {
  bool replies = false;
  bool json = false;
};

std::string replies_table(const JsonOutput& episodes) {
  std::vector<Strings> rows{{"task", "turn", "how", "question", "detail"}};
  for (const JsonOutput& episode : episodes) {
    for (const JsonOutput& detail : episode["in_request"]) {
      rows.push_back({episode["task"], "", "in request", "", detail});
    }
    for (int turn = 0; const JsonOutput& reply : episode["replies"]) {
      ++turn;
      for (const JsonOutput& given : reply["disclosed"].empty()
                                         ? JsonOutput::array({{{"how", "none"}, {"detail", ""}}})
                                         : reply["disclosed"]) {
        rows.push_back({episode["task"], std::to_string(turn), given["how"],
                        quote(reply["question"].get<std::string>()), given["detail"]});
      }
    }
  }
  return aligned(rows) + "\n";
}

Exit audit_command(const AuditArguments& arguments) {
  const RunAudit audit = audit_run(built_in_catalogs(), arguments, console_observer());
  print(arguments.json
            ? audit.json
            : fmt::format("{}{} episodes audited by {}{}\ntotal is {} on those that hide something\n\n{}{}",
                          arguments.replies ? replies_table(JsonOutput::parse(audit.json)["episodes"]) : "",
                          audit.episodes, audit.judge,
                          audit.missing > 0 ? fmt::format("  INCOMPLETE: {} missing", audit.missing) : "",
                          audit.manifest.headline, estimates_table(audit.summary, "total"),
                          usage_table(audit.usage) + notes_text(setting_notes({&audit.manifest}))));
  return audit.missing > 0 ? Exit::kIncomplete : Exit::kDone;
}

}  // namespace

void add_audit(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent,
      {"audit", "Checks what a run's user gave away, and why", "querist audit runs/baseline --replies"},
      audit_command, status);
  app.add_option("run", arguments.run, "A run")->required();
  app.add_option("--judge", arguments.changes.parts["judge"],
                 "semantic, lexical or llm:MODEL (default: the run's judge)");
  app.add_option("--prompt", arguments.prompt, "A file in place of `querist prompt auditor`");
  app.add_option("--data", arguments.changes.data, "Where the run's data is now");
  add_repeatable(app, "--set", arguments.changes.options, "judge.OPTION=VALUE");
  app.add_option("--out", arguments.out,
                 "A folder for audit.json and a model's replies, so that the audit can resume");
  app.add_flag("--replies", arguments.replies, "Lists each reply's verdicts");
}

}  // namespace querist
