#include "harness/core/keys.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "harness/core/errors.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

constexpr std::size_t kShortestKey = 8;

std::map<std::string, std::string> all_variables() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    variables.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  return variables;
}

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_capital(char byte) { return byte >= 'A' && byte <= 'Z'; }
bool is_alphanumeric(char byte) { return is_ascii_alphanumeric(static_cast<unsigned char>(byte)); }

bool could_be_key(const std::string& word) {
  std::error_code ignored;
  return word.size() >= kShortestKey && word.find_first_of("$<[") != 0 &&
         !std::filesystem::exists(word, ignored);
}

/// Unlike a model's name or a dummy such as "not-needed", it has a long unbroken run that is no plain word.
bool looks_random(std::string_view word) {
  constexpr std::ptrdiff_t kShortestRun = 12;
  for (const auto* start = word.begin(); start != word.end();) {
    const auto* end = std::find_if_not(start, word.end(), is_alphanumeric);
    if (end - start >= kShortestRun &&
        (std::any_of(start, end, is_digit) || std::any_of(start + 1, end, is_capital))) {
      return true;
    }
    start = end == word.end() ? end : end + 1;
  }
  return false;
}

/// Whether a variable or a flag of this name holds a key. "KEY" alone also names cache entries and models.
bool holds_key(const std::string& name, const std::string& value) {
  const std::string plain = replace_all(lower(name), "-", "_");
  const auto ends = [&](std::string_view end) { return plain.ends_with(end); };
  const bool is_sure =
      std::ranges::any_of(split_words("api_key apikey access_key secret_key secret password"), ends);
  const bool is_likely = ends("token") || ends("bearer") || (ends("key") && !contains(plain, "cache"));
  const bool is_dummy = !std::ranges::any_of(value, is_digit) && !looks_random(value);
  return could_be_key(value) && ((is_sure && !is_dummy) || (is_likely && looks_random(value)));
}

Strings words_of_command(std::string command) {
  std::ranges::replace_if(command, [](char byte) { return contains("'\"=:;&|(),@", {&byte, 1}); }, ' ');
  return split_words(command);
}

/// Each key in the text, with the variable that holds it, if any.
std::map<std::string, std::string> keys_in(const std::string& text) {
  const std::map<std::string, std::string> variables = all_variables();
  std::map<std::string, std::string> keys;
  std::string before;
  for (const std::string& word : words_of_command(text)) {
    const bool has_prefix =
        std::ranges::any_of(split_words("sk- sk_ hf_ AIza gsk_ xai-"),
                            [&](const std::string& prefix) { return word.starts_with(prefix); });
    if (holds_key(before, word) ||
        (has_prefix && could_be_key(word) && looks_random(word) && !contains(word, "."))) {
      const auto holder =
          std::ranges::find(variables, word, [](const auto& variable) { return variable.second; });
      keys[word] = holder == variables.end() ? "" : holder->first;
    }
    before = word;
  }
  for (const auto& [name, value] : variables) {
    if (contains(text, value) && holds_key(name, value)) {
      keys[value] = name;
    }
  }
  return keys;
}

/// The quote that is open at the end of this much of a shell command, or 0.
char open_quote(std::string_view command) {
  char quote = 0;
  for (std::size_t at = 0; at < command.size(); ++at) {
    if (command[at] == '\\' && quote != '\'') {
      ++at;
    } else if (command[at] == quote || (quote == 0 && (command[at] == '\'' || command[at] == '"'))) {
      quote = quote == 0 ? command[at] : '\0';
    }
  }
  return quote;
}

std::string with_variable(const std::string& command, const std::string& key, const std::string& variable) {
  const Strings pieces = split(command, key);
  std::string result = pieces.front();
  for (const std::string& piece : std::span(pieces).subspan(1)) {
    // The shell expands nothing between single quotes, so they are closed around the variable.
    result += open_quote(result) == '\'' ? fmt::format(R"('"${{{}}}"')", variable)
                                         : fmt::format("${{{}}}", variable);
    result += piece;
  }
  return result;
}

void check_names_a_variable(const std::string& flag, const std::string& value) {
  const bool is_usual_name =
      contains(value, "_") && !looks_random(value) &&
      std::ranges::all_of(value, [](char byte) { return is_capital(byte) || is_digit(byte) || byte == '_'; });
  if (!value.empty() && !is_usual_name && !all_variables().contains(value)) {
    throw InputError(
        fmt::format("{} must name an environment variable that is set, and not hold the key itself", flag));
  }
}

}  // namespace

std::string without_keys(const std::string& flag, const std::string& value) {
  if (flag.ends_with("api_key_env")) {
    check_names_a_variable(flag, value);
  }
  for (const auto& [key, variable] : keys_in(value)) {
    if (variable.empty() || !value.starts_with("exec:")) {
      throw InputError(fmt::format(
          "{} holds what looks like a key, and a run's settings are stored and printed. Put the key in an "
          "environment variable: a plugin's command can name that as $NAME, and a served model as "
          "--set ROLE.api_key_env=NAME",
          flag));
    }
  }
  return with_keys_hidden(value);
}

std::string with_keys_hidden(const std::string& command) {
  std::string result = command;
  for (const auto& [key, variable] : keys_in(command)) {
    result = variable.empty() ? replace_all(result, key, "[key]") : with_variable(result, key, variable);
  }
  return result;
}

KeyScrubber::KeyScrubber(const std::string& command) {
  for (const auto& [name, value] : all_variables()) {
    const bool is_passed = contains(command, "$" + name) || contains(command, "${" + name + "}");
    if (holds_key(name, value) || (is_passed && could_be_key(value) && looks_random(value))) {
      keys_.push_back(value);
    }
  }
}

std::string KeyScrubber::operator()(std::string_view text) const {
  std::string result(text);
  for (const std::string& key : keys_) {
    result = replace_all(result, key, "[key]");
  }
  return result;
}

}  // namespace querist
