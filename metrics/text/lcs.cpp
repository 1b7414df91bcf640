#include "metrics/text/lcs.hpp"

#include <algorithm>
#include <bit>

namespace querist {
namespace {

constexpr std::size_t kStretch = 64;

}  // namespace

// Computes the table for 64 reference tokens at a time, and calls `visit` with each column's bits. A 0 bit is
// a reference token at which the length grows. Returns the length of the longest common subsequence.
template <typename Visit>
std::size_t LcsFinder::sweep(Ids reference, Ids prediction, const Visit& visit) {
  std::vector<std::uint32_t> carries(prediction.size());
  std::size_t total = 0;
  for (std::size_t first = 0; first < reference.size(); first += kStretch) {
    const Ids stretch = reference.subspan(first, std::min(kStretch, reference.size() - first));
    for (std::size_t at = 0; at < stretch.size(); ++at) {
      places_[stretch[at]] |= std::uint64_t{1} << at;
    }
    std::uint64_t column = ~std::uint64_t{0};
    for (std::size_t at = 0; at < prediction.size(); ++at) {
      const std::uint64_t matches = column & places_[prediction[at]];
      const std::uint64_t sum = column + matches + carries[at];
      carries[at] = static_cast<std::uint32_t>((matches | (column & ~sum)) >> 63U);
      column = sum | (column - matches);
      visit(column);
    }
    total += static_cast<std::size_t>(std::popcount(~column));
    for (const std::uint32_t token : stretch) {
      places_[token] = 0;
    }
  }
  return total;
}

std::size_t LcsFinder::length(Ids reference, Ids prediction) {
  return sweep(reference, prediction, [](std::uint64_t) {});
}

void LcsFinder::mark(Ids reference, Ids prediction, std::vector<bool>& marked) {
  std::vector<std::uint64_t> columns;
  columns.reserve(((reference.size() / kStretch) + 1) * prediction.size());
  sweep(reference, prediction, [&](std::uint64_t column) { columns.push_back(column); });
  for (std::size_t i = reference.size(), j = prediction.size(); i > 0 && j > 0;) {
    const std::uint64_t column = columns[((i - 1) / kStretch * prediction.size()) + j - 1];
    if (reference[i - 1] == prediction[j - 1]) {
      marked[--i] = true;
      --j;
    } else if (((column >> ((i - 1) % kStretch)) & 1U) == 0) {
      --j;
    } else {
      --i;
    }
  }
}

}  // namespace querist
