#include "harness/core/random.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "harness/core/hash.hpp"

namespace querist {
namespace {

/// Python reads a text seed and its SHA-512 as one big-endian integer, then cuts that into words.
std::vector<std::uint32_t> seed_words(std::string_view key) {
  std::vector<std::uint8_t> bytes(key.begin(), key.end());
  std::ranges::copy(sha512_bytes(key), std::back_inserter(bytes));
  std::ranges::reverse(bytes);
  std::vector<std::uint32_t> words((bytes.size() + 3) / 4);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    words[i / 4] |= std::uint32_t{bytes[i]} << (8 * (i % 4));
  }
  while (words.size() > 1 && words.back() == 0) {
    words.pop_back();
  }
  return words;
}

std::uint32_t fold(std::uint32_t word) { return word ^ (word >> 30U); }

}  // namespace

// MT19937's init_by_array, which std::mt19937 does not offer.
Random::Random(std::string_view key) {
  state_[0] = 19650218U;
  for (std::uint32_t i = 1; i < kStateWords; ++i) {
    state_[i] = (1812433253U * fold(state_[i - 1])) + i;
  }
  std::uint32_t at = 1;
  const auto mix = [&](std::uint32_t multiplier, std::uint32_t added) {
    state_[at] = (state_[at] ^ (fold(state_[at - 1]) * multiplier)) + added;
    if (++at == kStateWords) {
      state_[0] = state_.back();
      at = 1;
    }
  };
  const std::vector<std::uint32_t> words = seed_words(key);
  for (std::size_t step = 0; step < std::max(kStateWords, words.size()); ++step) {
    mix(1664525U, words[step % words.size()] + static_cast<std::uint32_t>(step % words.size()));
  }
  for (std::size_t step = 1; step < kStateWords; ++step) {
    mix(1566083941U, 0U - at);
  }
  state_[0] = 0x80000000U;
}

// Twists one word at a time, since most streams give a single draw.
std::uint32_t Random::next() {
  const std::size_t at = position_;
  position_ = (at + 1) % kStateWords;
  const std::uint32_t joined = (state_[at] & 0x80000000U) | (state_[position_] & 0x7FFFFFFFU);
  state_[at] = state_[(at + 397) % kStateWords] ^ (joined >> 1U) ^ ((joined & 1U) * 0x9908B0DFU);
  std::uint32_t word = state_[at];
  word ^= word >> 11U;
  word ^= (word << 7U) & 0x9D2C5680U;
  word ^= (word << 15U) & 0xEFC60000U;
  return word ^ (word >> 18U);
}

double Random::uniform() {
  const double high = next() >> 5U;
  const double low = next() >> 6U;
  return ((high * 0x1p26) + low) * 0x1p-53;
}

std::size_t Random::below(std::size_t limit) {
  const auto unused_bits = static_cast<unsigned>(std::countl_zero(static_cast<std::uint32_t>(limit)));
  std::size_t value = limit;
  while (value >= limit) {
    value = next() >> unused_bits;
  }
  return value;
}

std::size_t Random::weighted(std::span<const double> weights) {
  std::vector<double> sums(weights.size());
  std::partial_sum(weights.begin(), weights.end(), sums.begin());
  const double point = uniform() * sums.back();
  return static_cast<std::size_t>(std::upper_bound(sums.begin(), sums.end() - 1, point) - sums.begin());
}

Random EpisodeKey::stream(std::string_view purpose) const {
  return Random(fmt::format("{}:{}:{}:{}", seed, purpose, repeat, task));
}

std::string_view hashed_split(std::size_t seed, std::string_view id) {
  std::size_t bucket = 0;
  for (const char digit : sha256(fmt::format("{}:{}", seed, id))) {
    bucket = ((bucket * 16) + std::string_view("0123456789abcdef").find(digit)) % 10000;
  }
  if (bucket < 6000) {
    return "train";
  }
  return bucket < 8000 ? "val" : "test";
}

}  // namespace querist
