#include "cli/completions.hpp"

#include <algorithm>

#include "cli/registry.hpp"
#include "cli/templates.hpp"
#include "cli/text_metrics.hpp"
#include "harness/episode/environment.hpp"

namespace querist {
namespace {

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

Strings next_words(const Outline& program, std::span<const std::string> before, bool wants_flag) {
  const Outline* command = &program;
  for (const std::string& word : before) {
    const auto found = std::ranges::find(command->commands, word, &Outline::name);
    command = found == command->commands.end() ? command : &*found;
  }
  if (const auto flag = command->takes_value.find(before.empty() ? "" : before.back());
      flag != command->takes_value.end() && flag->second) {
    return values_of_flag(command->name, flag->first);
  }
  Strings words;
  if (wants_flag) {
    std::ranges::transform(command->takes_value, std::back_inserter(words),
                           [](const auto& flag) { return flag.first; });
  } else {
    std::ranges::transform(command->commands, std::back_inserter(words), &Outline::name);
  }
  return words;
}

}  // namespace

std::string completions(const Outline& program, const Strings& words) {
  if (words.size() < 2 || words.front() != "next") {
    return completion_script(join(words, " "));
  }
  std::string lines;
  for (const std::string& word :
       next_words(program, std::span(words).subspan(1, words.size() - 2), words.back().starts_with('-'))) {
    lines += word.starts_with(words.back()) ? word + "\n" : "";
  }
  return lines;
}

}  // namespace querist
