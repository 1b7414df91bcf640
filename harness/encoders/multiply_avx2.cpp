// Only the functions that are marked use AVX2. A flag for the whole file would let the instructions leak
// into inline functions that other files share.
#include <immintrin.h>

#include <algorithm>
#include <array>

#include "harness/encoders/elementary.hpp"
#include "harness/encoders/multiply.hpp"

namespace querist::encoders {
namespace {

using Float8 = float __attribute__((vector_size(32)));

/// Six rows of a panel take twelve of the sixteen registers, which leaves enough for the operands.
constexpr std::size_t kTileRows = 6;
/// This many numbers of the left-hand matrix stay in the second-level cache while all panels pass by.
constexpr std::size_t kNumbersInBlock = 64 * std::size_t{1024};

/// A tile is a few rows of one panel of the result.
struct Tile {
  std::size_t row;
  std::size_t column;
  /// With each term, the tile asks the cache for a little of the next panel, `prefetch_step` numbers on.
  const float* prefetch;
  std::size_t prefetch_step;
};

[[gnu::target("avx2,fma"), gnu::always_inline]] inline void finish_sums(Finish finish, Float8 sums,
                                                                        float* out) {
  if (finish == Finish::kGelu) {
    apply_gelu(sums);
  } else if (finish == Finish::kAdd) {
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
  const Finish finish = product.finish;
#pragma GCC unroll 6
  for (std::size_t row = 0; row < Height; ++row) {
    finish_sums(finish, low[row], out[row]);
    finish_sums(finish, high[row], out[row] + 8);
  }
}

constexpr std::array kTileOfHeight{multiply_tile<1>, multiply_tile<2>, multiply_tile<3>,
                                   multiply_tile<4>, multiply_tile<5>, multiply_tile<6>};

constexpr std::size_t divide_up(std::size_t count, std::size_t size) { return (count + size - 1) / size; }

void multiply_block(const Product& product, std::size_t first_row, std::size_t rows) {
  // The tiles are of nearly equal height, since one of a row or two would wait for its own results.
  const std::size_t tiles = divide_up(rows, kTileRows);
  const std::size_t height = rows / tiles;
  const std::size_t taller_tiles = rows % tiles;
  // The weights are too large for any cache, so the tiles of one panel share the fetching of the next.
  const std::size_t step = divide_up(kPanel, tiles);
  const std::size_t share = product.depth * step;
  const std::size_t panel_size = product.depth * kPanel;
  for (std::size_t column = 0; column < product.columns; column += kPanel) {
    const float* const next = product.right.at(column + kPanel < product.columns ? column + kPanel : 0).data;
    std::size_t row = first_row;
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      const float* const prefetch = next + std::min(tile * share, panel_size - share);
      const std::size_t own_height = height + (tile < taller_tiles ? 1 : 0);
      kTileOfHeight[own_height - 1](product, {row, column, prefetch, step});
      row += own_height;
    }
  }
}

}  // namespace

void multiply_avx2(const Product& product) {
  const std::size_t blocks = divide_up(product.rows * product.depth, kNumbersInBlock);
  for (std::size_t row = 0; row < product.rows;) {
    const std::size_t even_share = divide_up(divide_up(product.rows, blocks), kTileRows) * kTileRows;
    const std::size_t rows = std::min(even_share, product.rows - row);
    multiply_block(product, row, rows);
    row += rows;
  }
}

}  // namespace querist::encoders
