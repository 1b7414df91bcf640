#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/experiment.hpp"
#include "harness/core/errors.hpp"

// Other weights may stand behind an old name. These keep one model's replies from passing for another's.
namespace querist {

/// The roles whose model has kept its name and changed its address.
std::vector<std::string> moved_roles(const Settings& before, const Settings& now);
void warn_of_moved_models(const Settings& before, const Settings& now, const Warn& warn);

/// Throws if two cells give one name and revision to two addresses, whose replies the cache would mix.
void check_distinct_models(std::span<const Cell> cells);

}  // namespace querist
