#pragma once

#include <vector>

#include "policies/neural/model/tensor_fwd.hpp"

// The operations of a decoder layer between its matrix products. They are fused, on the processor as on a
// GPU, unless they say otherwise.
namespace querist::neural {

/// RMS normalisation over the last dimension. The weight is frozen.
at::Tensor normalize(const at::Tensor& rows, const at::Tensor& weight, double epsilon);

/// Returns two tensors: the RMS normalisation of rows + residual, and that sum itself.
std::vector<at::Tensor> add_and_normalize(const at::Tensor& rows, const at::Tensor& residual,
                                          const at::Tensor& weight, double epsilon);

/// Returns silu(gate) x up, as [rows, width]. The input is [rows, 2 x width], with the gates first.
at::Tensor swiglu(const at::Tensor& gate_up);

/// Returns gelu(gate) x up, likewise, with GELU's approximation by tanh. It has no fused kernel.
at::Tensor geglu(const at::Tensor& gate_up);

/// Returns cap x tanh(values / cap), or the values themselves if the cap is 0. It has no fused kernel.
at::Tensor soft_capped(const at::Tensor& values, double cap);

/// Applies the rotary embedding to [rows, heads, size]. The tables are [rows, 1, size]: a row of `cosines` is
/// [cos, cos], and a row of `sines` is [-sin, sin].
at::Tensor rotary(const at::Tensor& heads, const at::Tensor& cosines, const at::Tensor& sines);

}  // namespace querist::neural
