#include "metrics/text/ngrams.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "metrics/vectorised.hpp"

namespace querist {
namespace {

constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15U;

/// A flat hash table that numbers keys from 1. Where two things can share a key, `is_same` is asked about the
/// number that stands under it.
class Numbering {
 public:
  /// Makes room for `most` keys. The table is kept sparse, since a collision costs a mispredicted branch.
  explicit Numbering(std::size_t most)
      : slots_(std::bit_ceil(((most < 4096 ? 8 : 2) * most) + 2)),
        keys_(most + 1),
        shift_(static_cast<unsigned>(std::countl_zero(slots_.size())) + 1) {}

  /// Returns the key's slot, which holds its number, or 0 if the key was never added.
  template <typename Test>
  std::uint32_t& slot(std::uint64_t key, const Test& is_same) {
    for (std::size_t at = (key ^ (key >> 29U)) * kGoldenRatio >> shift_;;
         at = (at + 1) & (slots_.size() - 1)) {
      // One test finds both an empty slot and a matching key, so that a hit and a miss take the same branch.
      if (std::min<std::uint64_t>(slots_[at], keys_[slots_[at]] ^ key) == 0 && is_same(slots_[at])) {
        return slots_[at];
      }
    }
  }

  /// A key's number is one more than the position at which it first came.
  template <typename Test>
  std::uint32_t add(std::uint64_t key, std::size_t position, const Test& is_same) {
    keys_[position + 1] = key;
    std::uint32_t& number = slot(key, is_same);
    number |= static_cast<std::uint32_t>(position + 1) * static_cast<std::uint32_t>(number == 0);
    return number;
  }

 private:
  std::vector<std::uint32_t> slots_;
  std::vector<std::uint64_t> keys_;
  unsigned shift_;
};

constexpr std::size_t kLongestInKey = 7;

/// A short token is its own key, with its length in the top byte. A longer one is hashed.
inline std::uint64_t key_of(std::string_view token) {
  const auto load = [&](std::size_t at) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, token.data() + at, sizeof(bytes));
    return bytes;
  };
  if (token.size() <= kLongestInKey) {
    return (load(0) & ((std::uint64_t{1} << (8 * token.size())) - 1)) | (token.size() << 56U);
  }
  std::uint64_t hash = load(token.size() - 8) + token.size();
  for (std::size_t at = 0; at + 8 < token.size(); at += 8) {
    hash = std::rotl(hash * kGoldenRatio, 29) ^ load(at);
  }
  return (hash ^ (hash >> 60U)) | (std::uint64_t{1} << 63U);
}

/// For each n-gram's number, returns how often it matches: its count in the prediction, clipped to its
/// largest count in any reference.
QUERIST_VECTORISED TokenIds clipped_counts(const NumberedTokens& grams) {
  const std::size_t size = grams.predicted.size() + 1;
  // Id 0, for n-grams that the prediction lacks, is very common. Its counts are spread over spare places,
  // since each addition to one place would wait for the last.
  constexpr std::uint32_t kSpare = 16;
  TokenIds matched((3 * size) + kSpare);
  // Both scratch arrays use the tail of `matched`, which spares two allocations.
  const std::span predicted = std::span(matched).subspan(size, size);
  const std::span in_reference = std::span(matched).subspan(2 * size);
  for (const std::uint32_t gram : grams.predicted) {
    ++predicted[gram];
  }
  for (const TokenIds& reference : grams.expected) {
    for (std::size_t at = 0; at < reference.size(); ++at) {
      ++in_reference[reference[at] + (static_cast<std::size_t>(reference[at] == 0) * (size + (at % kSpare)))];
    }
    for (std::size_t gram = 0; gram < size; ++gram) {
      const std::uint32_t count = std::exchange(in_reference[gram], 0);
      matched[gram] = std::max(std::uint32_t{matched[gram]}, std::min(std::uint32_t{predicted[gram]}, count));
    }
  }
  matched.resize(size);
  return matched;
}

std::size_t sum_of(const TokenIds& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::uint32_t{0});
}

/// Returns a key for each pair of adjacent n-grams that both match, since only such a pair, and there are
/// few, can make a longer n-gram that matches. `positions` holds each n-gram's place in the text, or is empty
/// at the first order; it is updated to the places of the pairs.
std::vector<std::uint64_t> longer_grams(const TokenIds& grams, const TokenIds& matched, TokenIds& positions) {
  if (positions.empty()) {
    positions.resize(grams.size());
    std::iota(positions.begin(), positions.end(), 0U);
  }
  std::vector<std::uint64_t> keys(grams.size());
  std::size_t kept = 0;
  for (std::size_t at = 0; at + 1 < grams.size(); ++at) {
    const std::uint32_t first = grams[at];
    const std::uint32_t second = grams[at + 1];
    // The conditions are multiplied, since && would branch.
    const auto adjoins = static_cast<std::uint64_t>(positions[at] + 1 == positions[at + 1]);
    keys[kept] = (std::uint64_t{first} << 32U) | second;
    positions[kept] = positions[at];
    kept += static_cast<std::size_t>(adjoins * matched[first] * matched[second] != 0);
  }
  keys.resize(kept);
  positions.resize(kept);
  return keys;
}

/// Numbers the n-grams of the next order. `positions` has a list for each reference, and then the
/// prediction's.
NumberedTokens lengthened(const NumberedTokens& grams, const TokenIds& matched,
                          std::span<TokenIds> positions) {
  const auto always = [](std::uint32_t) { return true; };
  std::vector<std::uint64_t> keys = longer_grams(grams.predicted, matched, positions.back());
  Numbering numbering(keys.size());
  NumberedTokens longer{.predicted = TokenIds(keys.size())};
  for (std::size_t at = 0; at < keys.size(); ++at) {
    longer.predicted[at] = numbering.add(keys[at], at, always);
  }
  for (std::size_t which = 0; which < grams.expected.size(); ++which) {
    keys = longer_grams(grams.expected[which], matched, positions[which]);
    std::ranges::transform(keys, longer.expected.emplace_back(keys.size()).begin(),
                           [&](std::uint64_t key) { return numbering.slot(key, always); });
  }
  return longer;
}

}  // namespace

NumberedTokens number_tokens(const TokenList& prediction, std::span<const TokenList> references) {
  const auto is = [&](std::string_view token) {
    return [&prediction, token](std::uint32_t number) {
      return token.size() <= kLongestInKey || number == 0 || prediction[number - 1] == token;
    };
  };
  Numbering numbering(prediction.size());
  NumberedTokens tokens{.predicted = TokenIds(prediction.size())};
  for (std::size_t at = 0; at < prediction.size(); ++at) {
    tokens.predicted[at] = numbering.add(key_of(prediction[at]), at, is(prediction[at]));
  }
  for (const TokenList& reference : references) {
    TokenIds& ids = tokens.expected.emplace_back(reference.size());
    for (std::size_t at = 0; at < reference.size(); ++at) {
      ids[at] = numbering.slot(key_of(reference[at]), is(reference[at]));
    }
  }
  return tokens;
}

std::array<std::size_t, kMaxNgramOrder> ngram_matches(const NumberedTokens& tokens, std::size_t orders) {
  TokenIds matched = clipped_counts(tokens);
  std::array<std::size_t, kMaxNgramOrder> matches{sum_of(matched)};
  std::vector<TokenIds> positions(tokens.expected.size() + 1);
  NumberedTokens grams;
  for (std::size_t order = 1; order < orders && matches.at(order - 1) > 0; ++order) {
    grams = lengthened(order == 1 ? tokens : grams, matched, positions);
    matched = clipped_counts(grams);
    matches.at(order) = sum_of(matched);
  }
  return matches;
}

double f_measure(std::size_t hits, std::size_t predicted, std::size_t expected) {
  if (hits == 0) {
    return 0;
  }
  const double precision = static_cast<double>(hits) / static_cast<double>(predicted);
  const double recall = static_cast<double>(hits) / static_cast<double>(expected);
  return 2 * precision * recall / (precision + recall);
}

double token_f_measure(std::span<const std::string> predicted, std::span<const std::string> expected) {
  const TokenList reference(expected);
  return f_measure(sum_of(clipped_counts(number_tokens(TokenList(predicted), {&reference, 1}))),
                   predicted.size(), expected.size());
}

}  // namespace querist
