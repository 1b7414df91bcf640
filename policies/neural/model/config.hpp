#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/io/document.hpp"

namespace querist::neural {

/// One of a layer's linear maps.
struct Projection {
  /// The name within its layer, as in "self_attn.q_proj".
  std::string name;
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  bool has_bias = false;

  /// The last part of the name, as in "q_proj".
  [[nodiscard]] std::string short_name() const { return name.substr(name.find('.') + 1); }
};

/// Projections that read the same input run as one product. A layer has these four.
enum Product : std::uint8_t { kQueryKeyValue, kAttentionOut, kGateUp, kDown, kProducts };

struct Biases {
  bool attention_in = false;
  bool attention_out = false;
  bool mlp = false;
};

struct Config {
  std::int64_t vocabulary = 0;
  std::int64_t hidden = 0;
  std::size_t layers = 0;
  std::int64_t heads = 0;
  std::int64_t key_heads = 0;
  std::int64_t head_size = 0;
  std::size_t context = 0;
  double norm_epsilon = 0;
  /// Qwen3 normalises each head's query and key.
  bool norms_heads = false;
  bool ties_embeddings = false;
  /// The rotary embedding's angle for each step, for each pair of a head's numbers.
  std::vector<float> frequencies;
  std::array<std::vector<Projection>, kProducts> products;

  /// Fills `products` from the sizes above. `inner` is the width of the feed-forward network.
  void set_products(std::int64_t inner, Biases biases);
};

/// Reads a config.json. A setting that this decoder does not support throws an InputError that names it.
Config parse_config(const Document& file);

}  // namespace querist::neural
