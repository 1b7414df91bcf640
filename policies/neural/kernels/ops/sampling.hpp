#pragma once

#include <span>
#include <vector>

#include "policies/neural/kernels/drawing.hpp"
#include "policies/neural/model/tensor_fwd.hpp"

// The operations that only sampling needs. They have no gradient.
namespace querist::neural {

/// Writes keys and values, which are [rows, key heads, size] each, to those slots of the key-value cache.
void remember(const at::Tensor& memory, const at::Tensor& slots, const at::Tensor& keys,
              const at::Tensor& values);

/// Draws a token from each row of logits in fp32, by that row's rule.
std::vector<Drawn> draw_tokens(const at::Tensor& logits, std::span<const DrawRule> rules);

}  // namespace querist::neural
