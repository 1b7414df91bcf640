#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace querist {

/// The stream of Python's `random.Random(key)`, bit for bit. Published draws depend on it, and unlike the
/// standard distributions it is the same under every compiler.
class Random {
 public:
  explicit Random(std::string_view key);

  /// Python's `random()`.
  double uniform();
  /// Python's `randrange(limit)`, for a limit from 1 to 2^32 - 1.
  std::size_t below(std::size_t limit);
  /// Python's `choices(range(n), weights)[0]`.
  std::size_t weighted(std::span<const double> weights);

  /// Python's `shuffle(items)`.
  template <typename Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  static constexpr std::size_t kStateWords = 624;

  std::uint32_t next();

  std::array<std::uint32_t, kStateWords> state_{};
  std::size_t position_ = 0;
};

/// Identifies an episode for its random draws. A draw depends only on this key and a purpose, never on a
/// thread or the order of work, so all policies meet the same intents and the same patience.
struct EpisodeKey {
  std::uint64_t seed = 0;
  std::string task;
  int repeat = 0;

  [[nodiscard]] Random stream(std::string_view purpose) const;
};

/// Assigns an id to "train", "val" or "test", in shares of 60%, 20% and 20%, by Learning to Clarify's hash.
std::string_view hashed_split(std::size_t seed, std::string_view id);

}  // namespace querist
