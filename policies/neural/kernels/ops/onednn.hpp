#pragma once

#include "policies/neural/model/tensor_fwd.hpp"

// Matrix products on the processor, through oneDNN. libtorch's own go to MKL, which takes over twice
// as long on AMD's processors.
namespace querist::neural {

bool has_onednn();
bool has_bf16_instructions();

/// Copies weights of shape [outputs, inputs] into an opaque layout that only `onednn_linear` reads.
at::Tensor onednn_lay_out(const at::Tensor& weights);

/// Multiplies [rows, inputs] by the weights into [rows, outputs], without a gradient. The weights may come
/// from `onednn_lay_out`, or be a plain tensor with any strides.
at::Tensor onednn_linear(const at::Tensor& rows, const at::Tensor& weights);

/// Returns `sum` plus that product, in one pass over the result.
at::Tensor onednn_add_linear(const at::Tensor& sum, const at::Tensor& rows, const at::Tensor& weights);

}  // namespace querist::neural
