#include "cli/completions.hpp"

#include <algorithm>

#include "cli/templates.hpp"
#include "harness/core/metric.hpp"
#include "harness/episode/environment.hpp"
#include "library/built_in.hpp"

namespace querist {
namespace {

std::string completion_script(const std::string& shell) {
  choose("shell", shell, Strings{"bash", "zsh", "fish"});
  return std::string(
      std::ranges::find(bundled_cli_files(), "cli/completions/querist." + shell, &BundledFile::name)->bytes);
}

Strings values_of_flag(const std::string& command, const std::string& flag) {
  const Catalogs catalogs = built_in_catalogs();
  const auto names_in = [](const auto& catalog) {
    Strings names;
    for (const auto& entry : catalog.entries()) {
      names.push_back(entry.listing.name);
    }
    return names;
  };
  std::map<std::string, Strings> values{{"--suite", names_in(catalogs.suites)},
                                        {"--ask", Strings(kAskModeNames.begin(), kAskModeNames.end())},
                                        {"--metric", metric_names(command == "score" ? "score" : "run")}};
  catalogs.for_each_role([&](const Role& role, const auto& catalog) {
    values["--" + std::string(role.name)] = names_in(catalog);
  });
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
