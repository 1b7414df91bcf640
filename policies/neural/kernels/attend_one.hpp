#pragma once

#include <cstdint>
#include <span>

namespace querist::neural {

/// A bf16 number, which is the upper half of a float.
enum class Bf16Bits : std::uint16_t {};

/// The query heads that share one key head.
struct HeadGroup {
  std::int64_t heads = 0;
  std::int64_t size = 0;
  /// The distance between two slots' keys, and between their values.
  std::int64_t stride = 0;
  /// A score is divided by the root of `scalar`, and then softly capped unless `cap` is 0.
  float scalar = 0;
  float cap = 0;
};

/// Computes one token's attention over the cache slots in `path`, on the processor. `queries` and `out` each
/// hold heads x size numbers.
void attend_one(HeadGroup group, const float* queries, const float* keys, const float* values,
                std::span<const std::int64_t> path, float* out);
void attend_one(HeadGroup group, const float* queries, const Bf16Bits* keys, const Bf16Bits* values,
                std::span<const std::int64_t> path, float* out);

}  // namespace querist::neural
