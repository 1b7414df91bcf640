#pragma once

#include "policies/neural/model/decoder.hpp"
#include "policies/neural/model/prefix_tree.hpp"

namespace querist::neural {

/// The share of the memory that is free, or already the cache's, to which the cache may grow. The rest is
/// left for a step's own work, and on the processor for other programs.
constexpr double cache_share(bool is_on_processor) { return is_on_processor ? 0.5 : 0.8; }
/// That limit is rounded down by up to this share, so that a small change in free memory seldom moves it.
constexpr double kCacheRounding = 0.125;

/// The keys and values of every prefix that a sampler has computed. It starts empty, and grows on demand.
class KeyValueCache {
 public:
  /// If `most_tokens` is 0, free memory sets the limit each time the cache grows.
  KeyValueCache(const Decoder& decoder, std::size_t most_tokens);
  KeyValueCache(const KeyValueCache&) = delete;
  KeyValueCache(KeyValueCache&&) = delete;
  KeyValueCache& operator=(const KeyValueCache&) = delete;
  KeyValueCache& operator=(KeyValueCache&&) = delete;
  ~KeyValueCache();

  [[nodiscard]] PrefixTree& tree() { return tree_; }
  /// One layer's [slots, 2 x key heads, size].
  [[nodiscard]] const at::Tensor& layer(std::size_t number) const;

  /// Tries to have `wanted` free slots, by growing and by forgetting prefixes that are on no path `in_use`.
  /// If it `insists`, it grows past the limit where it must.
  bool make_room(std::size_t wanted, std::span<const std::vector<Slot>* const> in_use, bool insists);

 private:
  [[nodiscard]] std::size_t limit() const;
  void grow(std::size_t slots);

  std::size_t most_tokens_;
  std::vector<at::Tensor> layers_;
  PrefixTree tree_;
};

}  // namespace querist::neural
