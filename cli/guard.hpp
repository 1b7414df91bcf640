#pragma once

#include <functional>

#include "cli/console.hpp"

namespace querist {

/// Turns whatever a program throws into a message and an exit status.
int guarded(const std::function<Exit()>& program) noexcept;

}  // namespace querist
