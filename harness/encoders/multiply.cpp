#include "harness/encoders/multiply.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "harness/encoders/elementary.hpp"

namespace querist::encoders {
namespace {

/// Gives the bits of std::fma, which is very slow on a processor that lacks the instruction.
float fused_multiply_add(float first, float second, float addend) {
  // The product is exact as a double. Rounding the sum twice can go wrong only where the first rounding
  // lands midway between two floats, or where floats have fewer digits than usual.
  constexpr std::uint64_t kDroppedBits = (1U << 29U) - 1;
  constexpr std::uint64_t kMidway = 1U << 28U;
  const double sum = (static_cast<double>(first) * second) + addend;
  const bool is_midway = (std::bit_cast<std::uint64_t>(sum) & kDroppedBits) == kMidway;
  const bool is_subnormal = std::abs(sum) < std::numeric_limits<float>::min() && sum != 0;
  return is_midway || is_subnormal ? std::fma(first, second, addend) : static_cast<float>(sum);
}

void multiply_row_by_panel(const Product& product, std::size_t row, std::size_t column) {
  std::array<float, kPanel> sums{};
  if (product.bias != nullptr) {
    std::copy_n(product.bias + column, kPanel, sums.begin());
  }
  const ConstRows panel = product.right.at(column);
  for (std::size_t term = 0; term < product.depth; ++term) {
    for (std::size_t at = 0; at < kPanel; ++at) {
      sums[at] = fused_multiply_add(product.left[row][term], panel[term][at], sums[at]);
    }
  }
  float* const out = product.out[row] + column;
  for (std::size_t at = 0; at < kPanel; at += 4) {
    Float4 result = load4(&sums[at]);
    if (product.finish == Epilogue::kGelu) {
      apply_gelu(result);
    } else if (product.finish == Epilogue::kAdd) {
      result += load4(out + at);
    }
    store4(out + at, result);
  }
}

}  // namespace

void PackedMatrix::set_columns(std::size_t first, ConstRows source, std::size_t count) {
  for (std::size_t column = 0; column < count; column += kPanel) {
    const std::span<float> panel = panels_.row((first + column) / kPanel);
    const std::size_t width = std::min(kPanel, count - column);
    if (width < kPanel) {
      std::ranges::fill(panel, 0.0F);
    }
    for (std::size_t term = 0; term < depth_; ++term) {
      for (std::size_t at = 0; at < width; ++at) {
        panel[(term * kPanel) + at] = source[column + at][term];
      }
    }
  }
}

void multiply_portable(const Product& product) {
  for (std::size_t column = 0; column < product.columns; column += kPanel) {
    for (std::size_t row = 0; row < product.rows; ++row) {
      multiply_row_by_panel(product, row, column);
    }
  }
}

bool has_avx2_and_fma() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

bool has_avx512() { return has_avx2_and_fma() && __builtin_cpu_supports("avx512f"); }

void multiply(const Product& product) {
  if (has_avx512()) {
    multiply_avx512(product);
  } else if (has_avx2_and_fma()) {
    multiply_avx2(product);
  } else {
    multiply_portable(product);
  }
}

}  // namespace querist::encoders
