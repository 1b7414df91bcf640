#include "harness/io/json_output.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace querist {

// A path need not be UTF-8, and must not cost a finished run its files.
std::string pretty(const JsonOutput& value) {
  return value.dump(2, ' ', false, JsonOutput::error_handler_t::replace) + "\n";
}

std::string one_line(const JsonOutput& value) { return compact(value) + "\n"; }

std::string compact(const JsonOutput& value) {
  return value.dump(-1, ' ', false, JsonOutput::error_handler_t::replace);
}

JsonOutput plain_number(double value) {
  constexpr double kLargestExact = 1e15;
  const bool is_whole = std::abs(value) < kLargestExact && value == std::trunc(value);
  return is_whole ? JsonOutput(static_cast<std::int64_t>(value)) : JsonOutput(value);
}

}  // namespace querist
