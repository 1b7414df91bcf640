#include "harness/encoders/tiles.hpp"

#include <algorithm>

namespace querist::encoders {
namespace {

/// This many numbers of the left-hand matrix stay in the second-level cache while all panels pass by.
constexpr std::size_t kNumbersInBlock = 64 * std::size_t{1024};

constexpr std::size_t divide_up(std::size_t count, std::size_t size) { return (count + size - 1) / size; }

void multiply_block(const Product& product, const TileKernels& kernels, std::size_t first_row,
                    std::size_t rows) {
  // The tiles are of nearly equal height, since one of a row or two would wait for its own results.
  const std::size_t tiles = divide_up(rows, kernels.by_height.size());
  const std::size_t height = rows / tiles;
  const std::size_t taller_tiles = rows % tiles;
  // The weights are too large for any cache, so the tiles of one panel share the fetching of the next.
  const std::size_t step = divide_up(kPanel, tiles);
  const std::size_t share = product.depth * step;
  const std::size_t panel_size = product.depth * kPanel;
  for (std::size_t column = 0; column < product.columns; column += kernels.width) {
    const float* const next = product.right.at((column + kernels.width) % product.columns).data;
    std::size_t row = first_row;
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      const float* const prefetch = next + std::min(tile * share, panel_size - share);
      const std::size_t own_height = height + (tile < taller_tiles ? 1 : 0);
      kernels.by_height[own_height - 1](product, {row, column, prefetch, step});
      row += own_height;
    }
  }
}

}  // namespace

void multiply_in_tiles(const Product& product, const TileKernels& kernels) {
  const std::size_t blocks = divide_up(product.rows * product.depth, kNumbersInBlock);
  const std::size_t tallest = kernels.by_height.size();
  for (std::size_t row = 0; row < product.rows;) {
    const std::size_t even_share = divide_up(divide_up(product.rows, blocks), tallest) * tallest;
    const std::size_t rows = std::min(even_share, product.rows - row);
    multiply_block(product, kernels, row, rows);
    row += rows;
  }
}

}  // namespace querist::encoders
