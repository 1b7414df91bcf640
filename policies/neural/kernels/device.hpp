#pragma once

#include <variant>

#include "policies/neural/kernels/jobs.hpp"
#include "policies/neural/model/tensor_fwd.hpp"

// Sends a kernel's job to the GPU. A program links one definition of these functions: with CUDA, without it,
// or the tests' stand-in.
namespace querist::neural {

using KernelJob = std::variant<FoldTileJob, AdvantageJob, PolicyLossJob, RmsNormJob, RmsNormBackwardJob,
                               SwigluJob, SwigluBackwardJob, RotaryJob, GradientSquaresJob, AdamwJob>;

/// Whether the kernels serve this tensor. If not, it is on the processor.
bool has_kernels(const at::Tensor& tensor);

/// Queues the job on the current stream of the device that `beside` is on.
void run_kernel(const at::Tensor& beside, const KernelJob& job);

}  // namespace querist::neural
