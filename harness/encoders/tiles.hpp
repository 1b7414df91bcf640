#pragma once

#include <span>

#include "harness/encoders/multiply.hpp"

// How the vector kernels cut a product into pieces that fit the registers and the caches.
namespace querist::encoders {

/// A tile is a few rows of one or two panels of the result.
struct Tile {
  std::size_t row;
  std::size_t column;
  /// With each term, the tile asks the cache for a little of the next panels, `prefetch_step` numbers on.
  const float* prefetch;
  std::size_t prefetch_step;
};

struct TileKernels {
  /// The columns of a tile. The product's must be a multiple of it.
  std::size_t width;
  /// The first computes a tile of one row, the second one of two rows, and so on.
  std::span<void (*const)(const Product&, const Tile&)> by_height;
};

void multiply_in_tiles(const Product& product, const TileKernels& kernels);

}  // namespace querist::encoders
