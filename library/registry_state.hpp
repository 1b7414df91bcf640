#pragma once

#include <map>
#include <querist/querist.hpp>
#include <string>

#include "harness/experiment/catalogs.hpp"
#include "harness/plugin/handler.hpp"

namespace querist {

struct Registry::State {
  /// The added policies, by name. The catalogs' `function:` looks here.
  std::map<std::string, plugins::Handler> functions;
  Catalogs catalogs;
};

}  // namespace querist
