#include "policies/neural/model/key_value_cache.hpp"

#include <ATen/ATen.h>

#include <bit>

#include "policies/neural/kernels/device.hpp"
#include "policies/neural/model/host_memory.hpp"

namespace querist::neural {

KeyValueCache::KeyValueCache(const Decoder& decoder, std::size_t most_tokens)
    : most_tokens_(most_tokens),
      layers_(decoder.config().layers, decoder.embeddings().new_empty({0, 2 * decoder.config().key_heads,
                                                                       decoder.config().head_size})) {}

KeyValueCache::~KeyValueCache() = default;

const at::Tensor& KeyValueCache::layer(std::size_t number) const { return layers_[number]; }

std::size_t KeyValueCache::limit() const {
  if (most_tokens_ > 0) {
    return most_tokens_;
  }
  const at::Tensor& like = layers_.front();
  const std::size_t token_bytes =
      layers_.size() * static_cast<std::size_t>(like.size(1) * like.size(2) * like.element_size());
  const std::size_t free_bytes = like.is_cpu() ? free_host_memory() : free_gpu_memory(like.device().index());
  const std::size_t room = tree_.capacity() + (free_bytes / token_bytes);
  const auto tokens = static_cast<std::size_t>(cache_share(like.is_cpu()) * static_cast<double>(room));
  const auto unit = static_cast<std::size_t>(kCacheRounding * static_cast<double>(std::bit_floor(tokens)));
  return tokens - (tokens % std::max<std::size_t>(unit, 1));
}

// One layer is copied at a time, so growing takes little more memory than the result.
void KeyValueCache::grow(std::size_t slots) {
  for (at::Tensor& layer : layers_) {
    const at::Tensor old =
        std::exchange(layer, layer.new_empty({static_cast<Slot>(slots), layer.size(1), layer.size(2)}));
    layer.slice(0, 0, old.size(0)).copy_(old);
  }
  tree_.grow(slots);
}

bool KeyValueCache::make_room(std::size_t wanted, std::span<const std::vector<Slot>* const> in_use,
                              bool insists) {
  constexpr std::size_t kLeastSlots = 2048;
  if (tree_.free_slots() >= wanted) {
    return true;
  }
  const std::size_t most = limit();
  const auto needed = [&] { return tree_.capacity() - tree_.free_slots() + wanted; };
  // A finished prefix may serve a later request, but is worth only a quarter of the limit.
  if (needed() > most / 4) {
    tree_.keep_only(in_use);
  }
  const std::size_t roomy = std::min(most, std::max(needed() + (needed() / 2), kLeastSlots));
  if (const std::size_t slots = insists ? std::max(roomy, needed()) : roomy; slots > tree_.capacity()) {
    grow(slots);
  }
  return tree_.free_slots() >= wanted;
}

}  // namespace querist::neural
