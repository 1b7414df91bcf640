#pragma once

#include <span>
#include <string>

#include "results/compare/comparison.hpp"

namespace querist {

/// The mean of comparisons from several suites, in which each suite counts once.
Comparison pool(std::span<const Comparison> comparisons, const std::string& metric);

}  // namespace querist
