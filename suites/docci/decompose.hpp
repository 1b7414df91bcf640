#pragma once

#include <string_view>
#include <vector>

#include "harness/core/intent.hpp"

namespace querist::docci {

/// Cuts a description into short statements by rule, each with a category, an importance and a check.
/// None is hidden yet.
std::vector<Detail> decompose(std::string_view description);

}  // namespace querist::docci
