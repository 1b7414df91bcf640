#pragma once

#include "harness/core/simulators.hpp"

namespace querist {

struct SimulatorCatalogs {
  Catalog<SimulatorEntry<User>> users{"user"};
  Catalog<SimulatorEntry<Patience>> patiences{"patience"};
  Catalog<SimulatorEntry<Judge>> judges{"judge"};
};

void register_simulators(SimulatorCatalogs& catalogs);

}  // namespace querist
