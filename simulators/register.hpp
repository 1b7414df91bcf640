#pragma once

#include "harness/experiment/catalogs.hpp"

namespace querist {

void register_simulators(Catalogs& catalogs);

}  // namespace querist
