#pragma once

#include "policies/neural/kernels/processor/attention_tiles.hpp"
#include "policies/neural/kernels/processor/vectors.hpp"

// Attention on the processor, for prompts, decoding and training alike. It reads keys and values where they
// lie, and holds only one tile's scores. A query's result has the same bits whichever others share its tile.
namespace querist::neural {

struct TiledAttention {
  Precision precision;
  Heads heads;
  /// [rows, query heads, size], as `out` is.
  const void* queries;
  /// [slots, 2 x key heads, size], with the keys before the values.
  const void* memory;
  void* out;
  /// [rows, query heads]: the logarithm of each softmax's denominator.
  float* log_totals;
  int lanes = widest_lanes();
};

struct AttentionGradients {
  const void* of_out;
  void* of_queries;
  /// It is added to, in fp32.
  float* of_memory;
};

/// Writes `out` and `log_totals` for one tile of one key head.
void attend_tile(const TiledAttention& job, const QueryTile& tile, std::int64_t key_head);

/// Reads what `attend_tile` wrote. Two tiles of one key head may add to the same numbers of `of_memory`.
void attend_tile_backward(const TiledAttention& job, const QueryTile& tile, std::int64_t key_head,
                          const AttentionGradients& gradients);

}  // namespace querist::neural
