#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "results/tidy_csv.hpp"

namespace querist {

Exit export_command(const ExportArguments& arguments) {
  std::vector<StoredRun> runs;
  Exit status = Exit::kDone;
  for (const std::filesystem::path& folder : find_runs(arguments.runs)) {
    const std::vector<Episode>& episodes = runs.emplace_back(read_run(folder)).episodes;
    if (const auto missing = std::ranges::count(episodes, Status::kMissing, &Episode::status); missing > 0) {
      notice(
          fmt::format("warning: {}: {} episodes are missing, and have no scores", folder.string(), missing));
      status = Exit::kIncomplete;
    }
  }
  const std::string table = arguments.summary ? summaries_csv(runs) : episodes_csv(runs, arguments.text);
  if (arguments.out.empty() || arguments.out == "-") {
    print(table);
  } else {
    write_atomically(arguments.out, table);
  }
  return status;
}

}  // namespace querist
