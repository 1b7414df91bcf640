#pragma once

#include <cstdint>
#include <vector>

// libtorch's headers take ten seconds to parse, so our headers only declare its Tensor.
namespace at {
class Tensor;
}  // namespace at

namespace querist::neural {
using Shape = std::vector<std::int64_t>;
}  // namespace querist::neural
