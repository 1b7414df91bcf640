#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace querist {

using NaturalKey = std::pair<std::optional<double>, std::string>;

/// Returns a sort key that puts step-9 before step-10, and 0.25 before 0.5.
NaturalKey natural_key(std::string_view text);

}  // namespace querist
