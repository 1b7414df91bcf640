#include "policies/neural/model/decoder.hpp"

#include <ATen/ATen.h>

#include "policies/neural/kernels/ops/layers.hpp"
#include "policies/neural/kernels/ops/sampling.hpp"
#include "policies/neural/model/frozen_matrix.hpp"

namespace querist::neural {
namespace {

/// A norm that the model lacks is undefined.
struct LayerWeights {
  at::Tensor attention_norm;
  at::Tensor attention_out_norm;
  at::Tensor mlp_norm;
  at::Tensor mlp_out_norm;
  at::Tensor query_norm;
  at::Tensor key_norm;
  std::array<FrozenMatrix, kProducts> matrices;
  std::array<at::Tensor, kProducts> biases;
};

/// A shifted weight is kept in fp32, since bf16 would round most of a small one away.
at::Tensor norm_weight(const at::Tensor& stored, const Config& config) {
  return config.design.shifts_norms ? stored.to(at::kFloat) + 1 : stored;
}

/// Normalises in the weight's precision. With an undefined weight, the rows stay as they are.
at::Tensor normed_by(const at::Tensor& rows, const at::Tensor& weight, double epsilon) {
  return weight.defined() ? normalize(rows.to(weight.dtype()), weight, epsilon).to(rows.dtype()) : rows;
}

/// Returns what `add_and_normalize` does, for a weight of any precision.
std::vector<at::Tensor> added_and_normed_by(const at::Tensor& rows, const at::Tensor& residual,
                                            const at::Tensor& weight, double epsilon) {
  if (weight.dtype() == rows.dtype()) {
    return add_and_normalize(rows, residual, weight, epsilon);
  }
  const at::Tensor sum = rows + residual;
  return {normed_by(sum, weight, epsilon), sum};
}

LayerWeights read_layer(const WeightSource& source, const Config& config, const std::string& prefix) {
  const auto take = [&](const std::string& name, const Shape& shape) { return source(prefix + name, shape); };
  const auto take_norm = [&](const std::string& name, std::int64_t size) {
    return norm_weight(take(name + ".weight", {size}), config);
  };
  LayerWeights layer{.attention_norm = take_norm("input_layernorm", config.hidden)};
  if (config.design.norms_outputs) {
    layer.attention_out_norm = take_norm("post_attention_layernorm", config.hidden);
    layer.mlp_norm = take_norm("pre_feedforward_layernorm", config.hidden);
    layer.mlp_out_norm = take_norm("post_feedforward_layernorm", config.hidden);
  } else {
    layer.mlp_norm = take_norm("post_attention_layernorm", config.hidden);
  }
  if (config.design.norms_heads) {
    layer.query_norm = take_norm("self_attn.q_norm", config.head_size);
    layer.key_norm = take_norm("self_attn.k_norm", config.head_size);
  }
  for (std::size_t product = 0; product < kProducts; ++product) {
    std::vector<at::Tensor> matrices;
    std::vector<at::Tensor> biases;
    for (const Projection& projection : config.products.at(product)) {
      matrices.push_back(take(projection.name + ".weight", {projection.outputs, projection.inputs}));
      if (projection.has_bias) {
        biases.push_back(take(projection.name + ".bias", {projection.outputs}));
      }
    }
    layer.matrices.at(product) = FrozenMatrix(at::cat(matrices));
    layer.biases.at(product) = biases.empty() ? at::Tensor() : at::cat(biases);
  }
  return layer;
}

}  // namespace

struct Decoder::Weights {
  at::Tensor embeddings;
  std::vector<LayerWeights> layers;
  at::Tensor norm;
  /// Scoring takes the head tile by tile, and sampling takes it whole.
  at::Tensor head;
  FrozenMatrix whole_head;
};

Decoder::Decoder(Config config, const WeightSource& source, const checkpoints::Naming& naming)
    : config_(std::move(config)) {
  const Shape table{config_.vocabulary, config_.hidden};
  Weights weights{.embeddings = source(naming.body + "embed_tokens.weight", table),
                  .norm = norm_weight(source(naming.body + "norm.weight", {config_.hidden}), config_)};
  weights.head = config_.ties_embeddings ? weights.embeddings : source(naming.head + "weight", table);
  weights.whole_head = FrozenMatrix(weights.head);
  for (std::size_t number = 0; number < config_.layers; ++number) {
    weights.layers.push_back(
        read_layer(source, config_, naming.body + "layers." + std::to_string(number) + "."));
  }
  weights_ = std::make_shared<const Weights>(std::move(weights));
}

const at::Tensor& Decoder::embeddings() const { return weights_->embeddings; }

bool Decoder::is_on_processor() const { return embeddings().is_cpu(); }

at::Tensor Decoder::embed(const Layout& layout) const {
  const at::Tensor rows = embeddings().index_select(0, layout.tokens());
  // The scale is rounded to the rows' precision first, as it was when the model was trained.
  return config_.design.scales_embeddings ? rows * rows.new_full({}, std::sqrt(config_.hidden)) : rows;
}

at::Tensor Decoder::layer(std::size_t number, const at::Tensor& rows, const Layout& layout,
                          const std::vector<at::Tensor>& factors, const at::Tensor* memory) const {
  const LayerWeights& own = weights_->layers[number];
  const std::size_t kind = config_.kind_of_layer[number];
  const auto normed = [&](const at::Tensor& input, const at::Tensor& weight) {
    return normed_by(input, weight, config_.norm_epsilon);
  };
  const auto project = [&](std::size_t product, const at::Tensor& input) {
    const at::Tensor output =
        own.matrices.at(product).apply(input, factors[2 * product], factors[(2 * product) + 1]);
    const at::Tensor& bias = own.biases.at(product);
    return bias.defined() ? output.add_(bias) : output;
  };

  const std::vector<at::Tensor> heads =
      project(kQueryKeyValue, normed(rows, own.attention_norm))
          .unflatten(1, {-1, config_.head_size})
          .split_with_sizes({config_.heads, config_.key_heads, config_.key_heads}, 1);
  const at::Tensor queries = layout.rotate(kind, normed(heads[0], own.query_norm));
  const at::Tensor keys = layout.rotate(kind, normed(heads[1], own.key_norm));
  if (memory != nullptr) {
    remember(*memory, layout.slots(), keys, heads[2]);
  }
  const at::Tensor attended =
      layout.attend(kind, queries, memory == nullptr ? at::cat({keys, heads[2]}, 1) : *memory);
  const std::vector<at::Tensor> middle =
      added_and_normed_by(normed(project(kAttentionOut, attended), own.attention_out_norm), rows,
                          own.mlp_norm, config_.norm_epsilon);
  const auto gated = config_.design.activation == checkpoints::Activation::kGelu ? geglu : swiglu;
  const at::Tensor change = project(kDown, gated(project(kGateUp, middle[0])));
  return own.mlp_out_norm.defined() ? normed(change, own.mlp_out_norm) + middle[1] : change.add_(middle[1]);
}

at::Tensor Decoder::logits(const at::Tensor& rows) const {
  const at::Tensor normed = normed_by(rows, weights_->norm, config_.norm_epsilon);
  // cuBLAS can give its sums unrounded, as the learner has them.
  return soft_capped(normed.is_cuda() ? at::mm(normed, weights_->head.t(), at::kFloat)
                                      : weights_->whole_head.apply(normed).to(at::kFloat),
                     config_.logit_cap);
}

at::Tensor Decoder::log_probabilities(const at::Tensor& rows, const Picks& picks, double temperature) const {
  return project_and_pick(normed_by(rows, weights_->norm, config_.norm_epsilon), weights_->head, picks,
                          temperature, config_.logit_cap);
}

}  // namespace querist::neural
