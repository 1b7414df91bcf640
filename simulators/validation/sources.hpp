#pragma once

#include <vector>

#include "harness/core/suite.hpp"

namespace querist::validation {

/// The outside labels that are part of no suite, as `querist data` knows them. They have no `load`.
SuiteEntry clarifying_source();
SuiteEntry qulac_source();

}  // namespace querist::validation
