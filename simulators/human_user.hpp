#pragma once

#include <iosfwd>

#include "harness/core/simulators.hpp"

namespace querist {

/// A person who reads `screen` and types on `keyboard`. Both must outlive it.
SimulatorEntry<User> human_user(std::istream& keyboard, std::ostream& screen);

}  // namespace querist
