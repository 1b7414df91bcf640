#pragma once

#include <functional>

#include "policies/neural/kernels/jobs.hpp"
#include "policies/neural/kernels/runs.hpp"
#include "policies/neural/model/tensor_fwd.hpp"

namespace querist::neural {

/// Computes causal attention, with a gradient. `queries` is [rows, heads, size], and so is the result.
/// `memory` is [slots, 2 x key heads, size], with the keys before the values.
using Attend = std::function<at::Tensor(const at::Tensor& queries, const at::Tensor& memory)>;

/// Prepares attention for the rows of these runs on the device of `like`, once for all the layers that have
/// this window. A window of 0 hides nothing.
///
/// On a GPU with gradients off, the runs of one row at the end read `memory` in place. The others are packed
/// end to end for flash attention.
Attend plan_attention(std::span<const Run> runs, const Heads& heads, std::size_t window,
                      const at::Tensor& like);

/// The processor's part of that.
Attend plan_on_processor(std::span<const Run> runs, const Heads& heads, std::size_t window);

}  // namespace querist::neural
