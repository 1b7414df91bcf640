#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/templates.hpp"
#include "harness/core/metric.hpp"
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

Strings next_words(const CLI::App& program, std::span<const std::string> before, bool wants_flag) {
  const CLI::App* command = &program;
  for (const std::string& word : before) {
    const std::vector<const CLI::App*> commands = command->get_subcommands({});
    const auto found = std::ranges::find(commands, word, &CLI::App::get_name);
    command = found == commands.end() ? command : *found;
  }
  std::set<std::string> flags;
  for (const CLI::Option* option :
       command->get_options([](const CLI::Option* one) { return !one->get_group().empty(); })) {
    for (const std::string& name : option->get_lnames()) {
      if (!before.empty() && before.back() == "--" + name && option->get_expected_min() > 0) {
        return values_of_flag(command->get_name(), before.back());
      }
      flags.insert("--" + name);
    }
  }
  Strings names;
  std::ranges::transform(command->get_subcommands({}), std::back_inserter(names), &CLI::App::get_name);
  return wants_flag ? Strings(flags.begin(), flags.end()) : names;
}

/// Returns the script for a shell's name. The scripts call back with "next" and the words so far, and get a
/// line for each way to finish the last. With none, the shell offers files.
std::string completions(const CLI::App& program, const Strings& words) {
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

}  // namespace

void add_completions(CLI::App& parent, Exit& /*status*/) {
  CLI::App& app = add_described(parent, {"completions", "Prints the completion script for a shell",
                                         "source <(querist completions bash)"});
  const auto words = std::make_shared<Strings>();
  app.add_option("shell", *words, "bash, zsh or fish")->required();
  app.callback([words, &parent] { print(completions(parent, *words)); });
}

}  // namespace querist
