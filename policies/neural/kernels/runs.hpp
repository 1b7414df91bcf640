#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace querist::neural {

/// The index of a token's key and value in the key-value cache.
using Slot = std::int64_t;

/// Consecutive rows that are the last tokens of one sequence. Each attends to itself and to what is before
/// it.
struct Run {
  /// The slot of every token from the sequence's start.
  std::span<const Slot> path;
  std::size_t rows = 0;

  /// The end of the path that the rows can see through a window. A window of 0 hides nothing.
  [[nodiscard]] std::span<const Slot> in_view(std::size_t window) const {
    return window == 0 ? path : path.last(std::min(path.size(), rows + window - 1));
  }
};

}  // namespace querist::neural
