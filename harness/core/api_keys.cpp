#include "harness/core/api_keys.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>

#include "harness/core/errors.hpp"
#include "harness/core/spec.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

constexpr std::size_t kShortestKey = 8;

std::map<std::string, std::string> all_variables() {
  std::map<std::string, std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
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

/// Whether letters and digits hold a word, as in "Llama31Instruct8B". Hexadecimal digits spell none.
bool holds_word(std::string_view run) {
  constexpr std::size_t kShortestWord = 7;
  std::size_t length = 0;
  bool is_hexadecimal = true;
  for (const char byte : run) {
    length = byte >= 'a' ? length + 1 : 0;
    is_hexadecimal = length == 0 || (is_hexadecimal && byte <= 'f');
    if (length >= kShortestWord && !is_hexadecimal) {
      return true;
    }
  }
  return false;
}

/// Unlike a model's name or a dummy such as "not-needed", it has a long unbroken run of letters and digits.
bool looks_random(std::string word) {
  constexpr std::size_t kShortestRun = 12;
  constexpr std::size_t kLongerThanNames = 24;
  std::ranges::replace_if(word, std::not_fn(is_alphanumeric), ' ');
  return std::ranges::any_of(split_words(word), [](const std::string& run) {
    return run.size() >= kLongerThanNames ||
           (run.size() >= kShortestRun && std::ranges::any_of(run, is_digit) && !holds_word(run));
  });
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

bool has_vendor_prefix(const std::string& word) {
  const auto is_prefix = [&](const std::string& prefix) { return word.starts_with(prefix); };
  return std::ranges::any_of(split_words("sk- sk_ hf_ AIza gsk_ xai-"), is_prefix) && could_be_key(word) &&
         looks_random(word) && !contains(word, ".");
}

/// As in "postgres://USER:WORD@host", where `before` is "//USER".
bool is_password_in_url(const std::string& word, const std::string& before, const std::string& text) {
  return before.starts_with("//") && contains(text, before + ":" + word + "@") && could_be_key(word);
}

/// Each key in the text, with the variable that holds it, if any.
std::map<std::string, std::string> keys_in(const std::string& text) {
  const std::map<std::string, std::string> variables = all_variables();
  std::map<std::string, std::string> keys;
  const auto add = [&](const std::string& key) {
    const auto holder =
        std::ranges::find(variables, key, [](const auto& variable) { return variable.second; });
    keys[key] = holder == variables.end() ? "" : holder->first;
  };
  std::string before;
  for (const std::string& word : words_of_command(text)) {
    if (holds_key(before, word) || has_vendor_prefix(word) || is_password_in_url(word, before, text)) {
      add(word);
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
  std::string stored = value;
  for (const auto& [key, variable] : keys_in(value)) {
    if (variable.empty() || Spec(value).kind() != Spec::Kind::kProgram) {
      throw InputError(fmt::format(
          "{} holds a word of {} characters that looks like a key, and a run's settings are stored and "
          "printed. Put the key in an environment variable: a plugin's command can name that as $NAME, and a "
          "served model as --set ROLE.api_key_env=NAME",
          flag, key.size()));
    }
    stored = with_variable(stored, key, variable);
  }
  return stored;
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
