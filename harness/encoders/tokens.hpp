#pragma once

#include <cstdint>
#include <vector>

namespace querist::encoders {

/// A place in a model's vocabulary.
using Token = std::uint32_t;
using Tokens = std::vector<Token>;

}  // namespace querist::encoders
