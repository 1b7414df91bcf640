#pragma once

#include <string_view>
#include <vector>

#include "harness/core/intent.hpp"

namespace querist::docci {

/// Cuts a description into short statements by rule. Each gets a category, an importance and a yes-or-no
/// question that checks it. None is hidden yet.
std::vector<Detail> decompose(std::string_view description);

}  // namespace querist::docci
