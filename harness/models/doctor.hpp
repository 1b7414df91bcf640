#pragma once

#include <string>
#include <vector>

#include "harness/core/errors.hpp"
#include "harness/core/options.hpp"

namespace querist::models {

/// Something that a server may be able to do.
struct Capability {
  std::string name;
  bool holds = false;
  std::string about;
};

/// Tries each capability with a few small calls. `options` are by their bare names, such as "api_key_env".
/// Throws where the server cannot chat at all.
std::vector<Capability> examine_server(const std::string& model, const OptionValues& options,
                                       const Warn& warn);

}  // namespace querist::models
