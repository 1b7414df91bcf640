#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

// For source files that write JSON; they include <nlohmann/json.hpp> themselves.
namespace querist {

using JsonOutput = nlohmann::ordered_json;

/// These two end with a line break.
std::string pretty(const JsonOutput& value);
std::string one_line(const JsonOutput& value);
/// Gives the text with no spaces and no line break.
std::string compact(const JsonOutput& value);

/// A number that is written as 16, and not as 16.0, where it is whole.
JsonOutput plain_number(double value);

template <typename Value, typename Output = JsonOutput>
Output or_null(const std::optional<Value>& value) {
  return value ? Output(*value) : Output(nullptr);
}

}  // namespace querist
