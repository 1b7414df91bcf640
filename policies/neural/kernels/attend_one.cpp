#include "policies/neural/kernels/attend_one.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace querist::neural {
namespace {

/// Slots are scattered, so the processor cannot guess which comes next.
template <typename Stored>
inline void prefetch(const Stored* numbers, std::int64_t size) {
  constexpr std::int64_t kLine = 64 / sizeof(Stored);
  for (std::int64_t at = 0; at < size; at += kLine) {
    __builtin_prefetch(numbers + at);
  }
}

inline float widened(float number) { return number; }
inline float widened(Bf16Bits number) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(number) << 16U);
}

template <typename Stored>
[[gnu::always_inline]] inline void attend_stored(HeadGroup group, const float* queries, const Stored* keys,
                                                 const Stored* values, std::span<const std::int64_t> path,
                                                 float* out) {
  constexpr std::size_t kAhead = 4;
  const std::size_t length = path.size();
  const auto heads = static_cast<std::size_t>(group.heads);
  const auto size = static_cast<std::size_t>(group.size);
  const float scale = 1 / std::sqrt(group.scalar);
  std::vector<float> weights(heads * length);
  for (std::size_t step = 0; step < length; ++step) {
    prefetch(keys + (path[std::min(step + kAhead, length - 1)] * group.stride), group.size);
    const Stored* const key = keys + (path[step] * group.stride);
    for (std::size_t head = 0; head < heads; ++head) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (std::size_t at = 0; at < size; ++at) {
        sum += queries[(head * size) + at] * widened(key[at]);
      }
      weights[(head * length) + step] = sum * scale;
    }
  }
  if (group.cap > 0) {
    for (float& weight : weights) {
      weight = group.cap * std::tanh(weight / group.cap);
    }
  }
  for (std::size_t head = 0; head < heads; ++head) {
    const std::span own = std::span(weights).subspan(head * length, length);
    const float most = std::ranges::max(own);
    float total = 0;
    for (float& weight : own) {
      weight = std::exp(weight - most);
      total += weight;
    }
    for (float& weight : own) {
      weight /= total;
    }
  }
  std::fill_n(out, heads * size, 0.0F);
  for (std::size_t step = 0; step < length; ++step) {
    prefetch(values + (path[std::min(step + kAhead, length - 1)] * group.stride), group.size);
    const Stored* const value = values + (path[step] * group.stride);
    for (std::size_t head = 0; head < heads; ++head) {
      const float weight = weights[(head * length) + step];
#pragma omp simd
      for (std::size_t at = 0; at < size; ++at) {
        out[(head * size) + at] += weight * widened(value[at]);
      }
    }
  }
}

#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
void attend_vectorised(HeadGroup group, const float* queries, const void* keys, const void* values,
                       bool is_bf16, std::span<const std::int64_t> path, float* out) {
  if (is_bf16) {
    attend_stored(group, queries, static_cast<const Bf16Bits*>(keys), static_cast<const Bf16Bits*>(values),
                  path, out);
  } else {
    attend_stored(group, queries, static_cast<const float*>(keys), static_cast<const float*>(values), path,
                  out);
  }
}

}  // namespace

void attend_one(HeadGroup group, const float* queries, const float* keys, const float* values,
                std::span<const std::int64_t> path, float* out) {
  attend_vectorised(group, queries, keys, values, false, path, out);
}

void attend_one(HeadGroup group, const float* queries, const Bf16Bits* keys, const Bf16Bits* values,
                std::span<const std::int64_t> path, float* out) {
  attend_vectorised(group, queries, keys, values, true, path, out);
}

}  // namespace querist::neural
