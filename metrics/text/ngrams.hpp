#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace querist {

using TokenIds = std::vector<std::uint32_t>;

/// Numbers tokens so that they compare as integers. The tokens must outlive it.
class Vocabulary {
 public:
  TokenIds ids(std::span<const std::string> tokens);

 private:
  std::unordered_map<std::string_view, std::uint32_t> ids_;
};

constexpr std::size_t kMaxNgramOrder = 4;

/// A sorted multiset of n-grams.
using Ngrams = std::vector<std::array<std::uint32_t, kMaxNgramOrder>>;

Ngrams ngrams(const TokenIds& tokens, std::size_t order);
/// Each n-gram as often as the side that has more of it.
Ngrams union_of(const Ngrams& left, const Ngrams& right);
/// The size of the intersection: matches, clipped by either side's count.
std::size_t shared_count(const Ngrams& left, const Ngrams& right);

/// The harmonic mean of hits/predicted and hits/expected; 0 without a hit.
double f_measure(std::size_t hits, std::size_t predicted, std::size_t expected);

/// F-measure of the n-grams that two token lists share.
double ngram_f_measure(std::span<const std::string> predicted, std::span<const std::string> expected,
                       std::size_t order);

}  // namespace querist
