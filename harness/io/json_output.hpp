#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

// For source files that write JSON; they include <nlohmann/json.hpp> themselves.
namespace querist {

using JsonOutput = nlohmann::ordered_json;

/// Both end with a line break.
std::string pretty(const JsonOutput& value);
std::string one_line(const JsonOutput& value);

template <typename Value, typename Output = JsonOutput>
Output or_null(const std::optional<Value>& value) {
  return value ? Output(*value) : Output(nullptr);
}

}  // namespace querist
