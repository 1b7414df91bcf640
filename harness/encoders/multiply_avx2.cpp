// Only the functions that are marked use AVX2. A flag for the whole file would let the instructions leak
// into inline functions that other files share.
#include <immintrin.h>

#include <array>

#include "harness/encoders/elementary.hpp"
#include "harness/encoders/tiles.hpp"

namespace querist::encoders {
namespace {

using Float8 = float __attribute__((vector_size(32)));

[[gnu::target("avx2,fma"), gnu::always_inline]] inline void finish_sums(Epilogue finish, Float8 sums,
                                                                        float* out) {
  if (finish == Epilogue::kGelu) {
    apply_gelu(sums);
  } else if (finish == Epilogue::kAdd) {
    sums += _mm256_loadu_ps(out);
  }
  _mm256_storeu_ps(out, sums);
}

template <std::size_t Height>
[[gnu::target("avx2,fma")]] void multiply_tile(const Product& product, const Tile& tile) {
  const ConstRows left = product.left.from(tile.row);
  const ConstRows panel = product.right.at(tile.column);
  const bool has_bias = product.bias != nullptr;
  std::array<Float8, Height> low;
  std::array<Float8, Height> high;
#pragma GCC unroll 6
  for (std::size_t row = 0; row < Height; ++row) {
    low[row] = has_bias ? _mm256_loadu_ps(product.bias + tile.column) : _mm256_setzero_ps();
    high[row] = has_bias ? _mm256_loadu_ps(product.bias + tile.column + 8) : _mm256_setzero_ps();
  }
#pragma GCC unroll 2
  for (std::size_t term = 0; term < product.depth; ++term) {
    __builtin_prefetch(tile.prefetch + (term * tile.prefetch_step), 0, 2);
    const Float8 right_low = _mm256_loadu_ps(panel[term]);
    const Float8 right_high = _mm256_loadu_ps(panel[term] + 8);
#pragma GCC unroll 6
    for (std::size_t row = 0; row < Height; ++row) {
      const Float8 factor = _mm256_set1_ps(left[row][term]);
      low[row] = _mm256_fmadd_ps(factor, right_low, low[row]);
      high[row] = _mm256_fmadd_ps(factor, right_high, high[row]);
    }
  }
  const Rows out = product.out.from(tile.row, tile.column);
  const Epilogue finish = product.finish;
#pragma GCC unroll 6
  for (std::size_t row = 0; row < Height; ++row) {
    finish_sums(finish, low[row], out[row]);
    finish_sums(finish, high[row], out[row] + 8);
  }
}

/// Six rows of a panel take twelve of the sixteen registers, which leaves enough for the operands.
constexpr std::array kAvx2Tiles{multiply_tile<1>, multiply_tile<2>, multiply_tile<3>,
                                multiply_tile<4>, multiply_tile<5>, multiply_tile<6>};

}  // namespace

void multiply_avx2(const Product& product) {
  multiply_in_tiles(product, {.width = kPanel, .by_height = kAvx2Tiles});
}

}  // namespace querist::encoders
