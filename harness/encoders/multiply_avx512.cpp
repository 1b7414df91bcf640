// Only the functions that are marked use AVX-512, for the reason that multiply_avx2.cpp gives.
#include <immintrin.h>

#include <array>
#include <utility>

#include "harness/encoders/elementary.hpp"
#include "harness/encoders/tiles.hpp"

namespace querist::encoders {
namespace {

using Float16 = float __attribute__((vector_size(64)));

/// Twelve rows of two panels take 24 of the 32 registers.
constexpr std::size_t kWideTileRows = 12;

[[gnu::target("avx512f"), gnu::always_inline]] inline void finish_panel_row(Epilogue finish, Float16 sums,
                                                                            float* out) {
  if (finish == Epilogue::kGelu) {
    apply_gelu(sums);
  } else if (finish == Epilogue::kAdd) {
    sums += _mm512_loadu_ps(out);
  }
  _mm512_storeu_ps(out, sums);
}

template <std::size_t Height>
[[gnu::target("avx512f")]] void multiply_wide_tile(const Product& product, const Tile& tile) {
  const ConstRows left = product.left.from(tile.row);
  const ConstRows panel = product.right.at(tile.column);
  const std::size_t to_second = product.right.panel_stride;
  std::array<std::array<Float16, 2>, Height> sums;
  std::array<Float16, 2> bias{};
  if (product.bias != nullptr) {
    bias = {_mm512_loadu_ps(product.bias + tile.column),
            _mm512_loadu_ps(product.bias + tile.column + kPanel)};
  }
#pragma GCC unroll 12
  for (std::size_t row = 0; row < Height; ++row) {
    sums[row][0] = bias[0];
    sums[row][1] = bias[1];
  }
  for (std::size_t term = 0; term < product.depth; ++term) {
    const float* const prefetch = tile.prefetch + (term * tile.prefetch_step);
    __builtin_prefetch(prefetch, 0, 2);
    __builtin_prefetch(prefetch + to_second, 0, 2);
    const Float16 first = _mm512_loadu_ps(panel[term]);
    const Float16 second = _mm512_loadu_ps(panel[term] + to_second);
#pragma GCC unroll 12
    for (std::size_t row = 0; row < Height; ++row) {
      const Float16 factor = _mm512_set1_ps(left[row][term]);
      sums[row][0] = _mm512_fmadd_ps(factor, first, sums[row][0]);
      sums[row][1] = _mm512_fmadd_ps(factor, second, sums[row][1]);
    }
  }
  const Rows out = product.out.from(tile.row, tile.column);
  const Epilogue finish = product.finish;
#pragma GCC unroll 12
  for (std::size_t row = 0; row < Height; ++row) {
    finish_panel_row(finish, sums[row][0], out[row]);
    finish_panel_row(finish, sums[row][1], out[row] + kPanel);
  }
}

constexpr auto kAvx512Tiles = []<std::size_t... Index>(std::index_sequence<Index...>) {
  return std::array{multiply_wide_tile<Index + 1>...};
}(std::make_index_sequence<kWideTileRows>());

}  // namespace

void multiply_avx512(const Product& product) {
  Product pairs = product;
  pairs.columns -= product.columns % (2 * kPanel);
  multiply_in_tiles(pairs, {.width = 2 * kPanel, .by_height = kAvx512Tiles});
  // A last panel that has no partner goes to the narrower kernel.
  Product last = product;
  last.columns -= pairs.columns;
  if (last.columns > 0) {
    last.right = product.right.from(0, pairs.columns);
    last.out = product.out.from(0, pairs.columns);
    last.bias = product.bias == nullptr ? nullptr : product.bias + pairs.columns;
    multiply_avx2(last);
  }
}

}  // namespace querist::encoders
