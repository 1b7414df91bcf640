#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "policies/neural/kernels/ops/projection.hpp"
#include "policies/neural/model/config.hpp"
#include "policies/neural/model/layout.hpp"

// The transformer's forward pass, one layer at a time. The sampler (sampler.hpp) drives it to generate text,
// and scoring.hpp to compute log-probabilities and gradients.
namespace querist::neural {

/// Gives a weight by its name, on the device and in the precision to compute with.
using WeightSource = std::function<at::Tensor(const std::string& name, const Shape& shape)>;

/// The frozen weights of a model.
class Decoder {
 public:
  Decoder(Config config, const WeightSource& source, const checkpoints::Naming& naming = {});

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const at::Tensor& embeddings() const;
  [[nodiscard]] bool is_on_processor() const;

  [[nodiscard]] Layout lay_out(std::span<const Chain> chains) const {
    return {chains, config_, embeddings()};
  }
  [[nodiscard]] at::Tensor embed(const Layout& layout) const;
  /// Runs one layer on `rows`. `factors` come from `Adapter::factors` for this layer. The rows' keys and
  /// values are written to their slots in `memory`, the key-value cache; without a cache, slot i is row i.
  [[nodiscard]] at::Tensor layer(std::size_t number, const at::Tensor& rows, const Layout& layout,
                                 const std::vector<at::Tensor>& factors,
                                 const at::Tensor* memory = nullptr) const;
  /// Returns the logits, in fp32, for rows that the last layer gave.
  [[nodiscard]] at::Tensor logits(const at::Tensor& rows) const;
  [[nodiscard]] at::Tensor log_probabilities(const at::Tensor& rows, const Picks& picks,
                                             double temperature) const;

 private:
  struct Weights;

  Config config_;
  std::shared_ptr<const Weights> weights_;
};

}  // namespace querist::neural
