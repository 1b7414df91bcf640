#pragma once

#include "harness/core/measures.hpp"
#include "harness/core/simulators.hpp"

namespace querist {

struct SimulatorCatalogs {
  Catalog<SimulatorEntry<User>> users{"user"};
  Catalog<SimulatorEntry<Patience>> patiences{"patience"};
  Catalog<SimulatorEntry<Judge>> judges{"judge"};
  Catalog<SimulatorEntry<Reference>> references{"reference"};
  Catalog<SimulatorEntry<Embedder>> embedders{"embedder"};
  Catalog<SimulatorEntry<Renderer>> renderers{"renderer"};
};

void register_simulators(SimulatorCatalogs& catalogs);

}  // namespace querist
