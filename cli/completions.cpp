#include "cli/completions.hpp"

#include <algorithm>

#include "cli/registry.hpp"
#include "cli/templates.hpp"
#include "cli/text_metrics.hpp"
#include "harness/run/environment.hpp"

namespace querist {

std::string completion_script(const std::string& shell) {
  choose("shell", shell, Strings{"bash", "zsh", "fish"});
  return std::string(
      std::ranges::find(bundled_cli_files(), "cli/completions/querist." + shell, &BundledFile::name)->bytes);
}

Strings values_of_flag(const std::string& command, const std::string& flag) {
  const Registry registry;
  const auto names_in = [](const auto& catalog) {
    Strings names;
    for (const auto& entry : catalog.entries()) {
      names.push_back(entry.listing.name);
    }
    return names;
  };
  std::map<std::string, Strings> values{{"--suite", names_in(registry.suites)},
                                        {"--policy", names_in(registry.players)},
                                        {"--user", names_in(registry.simulators.users)},
                                        {"--judge", names_in(registry.simulators.judges)},
                                        {"--patience", names_in(registry.simulators.patiences)},
                                        {"--ask", Strings(kAskModeNames.begin(), kAskModeNames.end())}};
  if (command == "score") {
    std::ranges::transform(score_metrics(), std::back_inserter(values["--metric"]), &Listing::name);
  }
  return values[flag];
}

}  // namespace querist
