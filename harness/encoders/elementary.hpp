#pragma once

#include <array>
#include <cstring>

// The exponential and GELU, from additions and multiplications alone, since C libraries differ in the last
// bit. They work in place on the compiler's vector types, and give the same bits at every width.
namespace querist::encoders {

/// Every x86-64 processor has vectors of four numbers.
using Float4 = float __attribute__((vector_size(16)));

inline Float4 load4(const float* from) {
  Float4 numbers;
  std::memcpy(&numbers, from, sizeof(numbers));
  return numbers;
}

inline void store4(float* to, Float4 numbers) { std::memcpy(to, &numbers, sizeof(numbers)); }

/// Replaces x by the polynomial's value at x. The coefficient of the highest power comes first.
template <typename Vector, std::size_t Count>
[[gnu::always_inline]] inline void apply_polynomial(Vector& x, const std::array<float, Count>& coefficients) {
  Vector value = (x * coefficients[0]) + coefficients[1];
#pragma GCC unroll 8
  for (std::size_t at = 2; at < Count; ++at) {
    value = (value * x) + coefficients[at];
  }
  x = value;
}

/// Replaces x by 2 to the power x, for x between -125 and 125. The relative error is below 3e-7.
template <typename Vector>
[[gnu::always_inline]] inline void apply_exp2(Vector& x) {
  using Integers = decltype(x < Vector{});
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves that number in the lowest bits.
  constexpr float kRounder = 12582912.0F;
  // This is a minimax fit of 2^x between -1/2 and 1/2.
  // NOLINTNEXTLINE(modernize-use-std-numbers): the fitted slope is only close to ln 2.
  constexpr std::array kFit{0.0013264732F, 0.009671523F, 0.05550734F, 0.24022242F, 0.693147F, 1.0F};
  const Vector whole = x + kRounder;
  x -= whole - kRounder;
  apply_polynomial(x, kFit);
  x = reinterpret_cast<Vector>(reinterpret_cast<Integers>(x) +
                               ((reinterpret_cast<Integers>(whole) & 511) << 23));
}

/// Replaces x by x P(Z < x) for a standard normal Z, which is max(x, 0) - |x| P(Z > |x|).
template <typename Vector>
[[gnu::always_inline]] inline void apply_gelu(Vector& x) {
  // This is a weighted minimax fit of log2 P(Z > x) between 0 and 6. Beyond 6, the tail is under 1e-9.
  constexpr std::array kFit{2.7981705e-05F, -0.00072289136F, 0.007922372F, -0.053156152F,
                            -0.45897102F,   -1.1511338F,     -1.0F};
  const Vector zero{};
  const Vector limit = zero + 6.0F;
  Vector size = x > -x ? x : -x;
  size = size < limit ? size : limit;
  Vector tail = size;
  apply_polynomial(tail, kFit);
  apply_exp2(tail);
  x = (x > zero ? x : zero) - (size * tail);
}

}  // namespace querist::encoders
