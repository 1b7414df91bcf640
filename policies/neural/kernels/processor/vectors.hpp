#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <type_traits>

#include "policies/neural/kernels/jobs.hpp"

// What the processor's kernels share: the choice of vector instructions, and arithmetic that compilers can
// vectorise.
namespace querist::neural {

/// The number of floats in a vector register, as a type.
template <int kCount>
using Lanes = std::integral_constant<int, kCount>;

inline int widest_lanes() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") ? 16 : 8;
  }
#endif
  return 4;
}

#ifdef __x86_64__
template <typename Work>
[[gnu::target("avx512bw,avx512vl,fma"), gnu::flatten]] void with_avx512(const Work& work) {
  work(Lanes<16>{});
}

template <typename Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(const Work& work) {
  work(Lanes<8>{});
}
#endif

/// Runs `work`, compiled for vectors of that many floats. It is passed their Lanes.
template <typename Work>
void vectorised(const Work& work, [[maybe_unused]] int lanes = widest_lanes()) {
#ifdef __x86_64__
  if (lanes > 4) {
    return lanes > 8 ? with_avx512(work) : with_avx2(work);
  }
#endif
  work(Lanes<4>{});
}

/// A bf16 number, which is the upper half of a float.
enum class Bf16Bits : std::uint16_t {};

inline float widened(float number) { return number; }
inline float widened(Bf16Bits number) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(number) << 16U);
}

inline void store(float& place, float value) { place = value; }
/// Rounds to the nearest, and a tie to the even.
inline void store(Bf16Bits& place, float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  place = static_cast<Bf16Bits>(std::isnan(value) ? 0x7FFFU : (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U);
}

/// Calls `use` with a number of the type that holds this precision.
template <typename Use>
void with_number(Precision precision, const Use& use) {
  precision == Precision::kFloat ? use(0.0F) : use(Bf16Bits{});
}

/// Returns exp(power), for powers up to 0. A negligible result is 0, because subnormal numbers would slow the
/// product that follows.
inline float small_exp(float power) {
  constexpr float kNegligible = -60;
  // Adding this leaves the nearest whole number in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  // ln 2 in two parts, of which the first multiplies exactly.
  constexpr float kCoarse = 355.0F / 512;
  constexpr auto kFine = static_cast<float>(std::numbers::ln2 - kCoarse);
  const float shifted = (power * std::numbers::log2e_v<float>)+kRounder;
  const float twos = shifted - kRounder;
  const float rest = (power - (twos * kCoarse)) - (twos * kFine);
  float series = 1.0F / 5040;
#pragma GCC unroll 7
  for (const float coefficient : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = (series * rest) + coefficient;
  }
  const auto scale = std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127U) << 23U);
  return power < kNegligible ? 0 : series * scale;
}

inline float sigmoid(float value) {
  const float small = small_exp(-std::fabs(value));
  return (value < 0 ? small : 1) / (1 + small);
}

}  // namespace querist::neural
