#pragma once

#include "harness/experiment/catalogs.hpp"
#include "harness/plugin/plugins.hpp"

namespace querist {

/// Every suite, policy and simulator that comes with Querist. `find_function` serves `function:NAME`.
Catalogs built_in_catalogs(FindFunction find_function = nullptr);

}  // namespace querist
