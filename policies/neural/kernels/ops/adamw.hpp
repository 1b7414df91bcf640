#pragma once

#include <cstddef>
#include <vector>

#include "policies/neural/model/tensor_fwd.hpp"

namespace querist::neural {

struct AdamwOptions {
  double learning_rate = 0;
  double weight_decay = 0;
  /// A gradient with a larger norm is scaled down to this one. 0 is no limit.
  double max_gradient_norm = 0;
  /// These three have PyTorch's names and defaults.
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

/// Takes one step of AdamW, where `update` counts from 1. `state` starts with the
/// parameters, their first moments and their second moments, one of each for each gradient and all in fp32.
/// Returns the gradient's norm, and changes nothing unless that is finite.
double adamw(const std::vector<at::Tensor>& gradients, const std::vector<at::Tensor>& state,
             const AdamwOptions& descent, std::size_t update);

}  // namespace querist::neural
