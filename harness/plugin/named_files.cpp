#include "harness/plugin/named_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "harness/core/hash.hpp"
#include "harness/io/files.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::plugins {
namespace {

namespace fs = std::filesystem;

/// The words of a command, with quotes undone. An output redirection is the word ">".
Strings shell_words(std::string_view command) {
  Strings words(1);
  char open_quote = 0;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char letter = command[at];
    if (letter == '\\' && open_quote != '\'' && at + 1 < command.size()) {
      words.back() += command[++at];
    } else if (letter == open_quote || (open_quote == 0 && (letter == '\'' || letter == '"'))) {
      open_quote = open_quote == 0 ? letter : '\0';
    } else if (open_quote == 0 && contains(" \t\n;&|()<>", command.substr(at, 1))) {
      words.insert(words.end(), {letter == '>' ? ">" : "", ""});
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

/// Expands a leading "~/" or "$NAME/", as the shell will.
std::string expanded(const std::string& word) {
  const std::size_t slash = std::min(word.find('/'), word.size());
  std::string name = word.starts_with("~/") ? "$HOME" : word.substr(0, slash);
  if (!name.starts_with('$')) {
    return word;
  }
  std::erase_if(name, [](char letter) { return letter == '$' || letter == '{' || letter == '}'; });
  return environment_variable(name).value_or("") + word.substr(slash);
}

/// Each word that is a path which exists, with that path.
std::vector<std::pair<std::string, fs::path>> existing_paths(const std::string& command) {
  std::vector<std::pair<std::string, fs::path>> found;
  std::set<fs::path> seen;
  fs::path folder;
  std::string before;
  for (const std::string& word : shell_words(command)) {
    Strings names{word, word.substr(word.find('=') + 1)};
    if (before == "-m") {
      names = {replace_all(word, ".", "/") + ".py", replace_all(word, ".", "/") + "/__main__.py"};
    } else if (before == "cd") {
      folder /= expanded(word);
    }
    for (const std::string& name : before == ">" ? Strings{} : names) {
      std::error_code ignored;
      if (const fs::path path = folder / expanded(name);
          fs::exists(path, ignored) && seen.insert(path).second) {
        found.emplace_back(name, path);
      }
    }
    before = word;
  }
  return found;
}

}  // namespace

std::string checksum_of_named_file(const std::string& name, const std::string& path) {
  return fmt::format("{} sha256:{}; ", name, sha256_of_file(path));
}

std::string checksums_of_named_files(const std::string& command) {
  std::string checksums;
  for (const auto& [name, path] : existing_paths(command)) {
    checksums += fs::is_regular_file(path) ? checksum_of_named_file(name, path) : "";
  }
  return checksums;
}

std::string checksum_of_command(const std::string& command) {
  return fmt::format("command sha256:{}; ", sha256(command));
}

std::vector<fs::path> named_paths(const std::string& command) {
  std::vector<fs::path> paths;
  std::ranges::transform(existing_paths(command), std::back_inserter(paths),
                         [](const auto& named) { return named.second; });
  return paths;
}

}  // namespace querist::plugins
