#pragma once

#include <span>

#include "harness/encoders/multiply.hpp"

// How the vector kernels cut a product into pieces that fit the registers and the caches.
namespace querist::encoders {

/// A tile is a few rows of one or two panels of the result.
struct Tile {
  std::size_t row;
  std::size_t column;
  /// While it computes, the tile prefetches part of the next panels: it starts at `prefetch`, and moves on by
  /// `prefetch_step` numbers with each term of the sum.
  const float* prefetch;
  std::size_t prefetch_step;
};

struct TileKernels {
  /// The number of columns in a tile. The product's columns must be a multiple of it.
  std::size_t width;
  /// `by_height[n - 1]` is the kernel that computes a tile of n rows.
  std::span<void (*const)(const Product&, const Tile&)> by_height;
};

void multiply_in_tiles(const Product& product, const TileKernels& kernels);

}  // namespace querist::encoders
