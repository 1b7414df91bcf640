#include "harness/io/json_output.hpp"

#include <nlohmann/json.hpp>

namespace querist {

// A path need not be UTF-8, and must not cost a finished run its files.
std::string pretty(const JsonOutput& value) {
  return value.dump(2, ' ', false, JsonOutput::error_handler_t::replace) + "\n";
}

std::string one_line(const JsonOutput& value) {
  return value.dump(-1, ' ', false, JsonOutput::error_handler_t::replace) + "\n";
}

}  // namespace querist
