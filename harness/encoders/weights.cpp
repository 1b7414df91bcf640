#include "harness/encoders/weights.hpp"

#include <fmt/format.h>

#include <utility>

#include "harness/core/errors.hpp"

namespace querist::encoders {

std::span<const float> Weights::tensor(const std::string& name, std::size_t count) const {
  const auto found = header_.tensors.find(name);
  if (found == header_.tensors.end()) {
    throw InputError(fmt::format("the tensor {} is missing from an encoder's weights", name));
  }
  const StoredTensor& stored = found->second;
  if (stored.type != "F32" || std::cmp_not_equal(stored.end - stored.begin, count * sizeof(float)) ||
      stored.begin % std::int64_t{alignof(float)} != 0) {
    throw InputError(
        fmt::format("{}: the tensor {} is not {} aligned 32-bit numbers", stored.file.string(), name, count));
  }
  return {reinterpret_cast<const float*>(file_.bytes().data() + stored.begin), count};
}

}  // namespace querist::encoders
