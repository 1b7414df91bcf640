#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Longest common subsequences of numbered tokens, 64 cells of the table at a time (Crochemore et al. 2001).
namespace querist {

class LcsFinder {
 public:
  using Ids = std::span<const std::uint32_t>;

  explicit LcsFinder(std::size_t largest_id) : places_(largest_id + 1) {}

  std::size_t length(Ids reference, Ids prediction);

  /// Marks the reference's tokens that are in one longest common subsequence. It is the one that rouge-score
  /// chooses: a tie steps back in the reference.
  void mark(Ids reference, Ids prediction, std::vector<bool>& marked);

 private:
  template <typename Visit>
  std::size_t sweep(Ids reference, Ids prediction, const Visit& visit);

  /// For each token id, a bit mask of its places in the 64 reference tokens that are being swept.
  std::vector<std::uint64_t> places_;
};

}  // namespace querist
