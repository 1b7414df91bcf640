#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "metrics/text/token_list.hpp"

namespace querist {

using TokenIds = std::vector<std::uint32_t>;

/// Tokens as integers. The prediction's are numbered from 1, and any token that it lacks is 0.
struct NumberedTokens {
  TokenIds predicted;
  std::vector<TokenIds> expected;
};

NumberedTokens number_tokens(const TokenList& prediction, std::span<const TokenList> references);

constexpr std::size_t kMaxNgramOrder = 4;

/// For each order up to `orders`, counts the prediction's n-grams that match. An n-gram counts at most as
/// often as it occurs in any single reference.
std::array<std::size_t, kMaxNgramOrder> ngram_matches(const NumberedTokens& tokens, std::size_t orders);

constexpr std::size_t ngram_count(std::size_t tokens, std::size_t order) {
  return tokens >= order ? tokens - order + 1 : 0;
}

/// The harmonic mean of hits/predicted and hits/expected; 0 without a hit.
double f_measure(std::size_t hits, std::size_t predicted, std::size_t expected);

/// F-measure of the tokens that two lists share.
double token_f_measure(std::span<const std::string> predicted, std::span<const std::string> expected);

}  // namespace querist
