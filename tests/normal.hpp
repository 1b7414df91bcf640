#pragma once

#include <cmath>
#include <numbers>

#include "harness/core/random.hpp"

namespace querist::test {

/// A standard normal draw that is the same under every standard library.
inline double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

}  // namespace querist::test
