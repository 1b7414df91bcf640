#pragma once

#include "harness/experiment/catalogs.hpp"

namespace querist {

/// Every suite, policy and simulator that comes with Querist.
Catalogs built_in_catalogs();

}  // namespace querist
