#pragma once

#include "harness/core/suite.hpp"
#include "harness/episode/player.hpp"
#include "simulators/register.hpp"

namespace querist {

/// Every built-in part.
struct Registry {
  Registry();

  Catalog<SuiteEntry> suites{"suite"};
  Catalog<PlayerEntry> players{"policy"};
  SimulatorCatalogs simulators;
};

}  // namespace querist
