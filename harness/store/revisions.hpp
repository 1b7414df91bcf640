#pragma once

#include <string>
#include <vector>

#include "harness/core/errors.hpp"
#include "harness/core/settings.hpp"

// Other weights may stand behind an old name. These keep one model's replies from passing for another's.
namespace querist {

/// The roles whose model has kept its name and changed its address.
std::vector<std::string> moved_roles(const Settings& before, const Settings& now);
void warn_of_moved_models(const Settings& before, const Settings& now, const Warn& warn);

}  // namespace querist
