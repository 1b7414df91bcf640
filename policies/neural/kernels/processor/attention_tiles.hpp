#pragma once

#include <vector>

#include "policies/neural/kernels/runs.hpp"

namespace querist::neural {

/// A few queries that attend together, each in one lane of the processor's vectors. The queries of a key head
/// are counted row by row, and within a row by their head.
struct QueryTile {
  static constexpr std::int64_t kMostQueries = 16;

  struct Key {
    std::int32_t slot;
    /// Bit i says whether the tile's query i sees this key.
    std::uint32_t seen_by;
  };

  std::int64_t first_query = 0;
  std::int64_t queries = 0;
  /// Each query meets its own keys in the order of its sequence. A prefix that neighbours share is listed
  /// once.
  std::vector<Key> keys;
};

/// Cuts the runs' queries into tiles. `group` query heads share a key head.
std::vector<QueryTile> tile_queries(std::span<const Run> runs, std::int64_t group, std::size_t window);

}  // namespace querist::neural
