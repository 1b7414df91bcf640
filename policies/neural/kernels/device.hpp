#pragma once

#include <variant>

#include "policies/neural/kernels/jobs.hpp"
#include "policies/neural/model/team.hpp"

// All that needs CUDA's own libraries. A program links one definition of these functions: with CUDA, without
// it, or the tests' stand-in.
namespace querist::neural {

using KernelJob =
    std::variant<FoldTileJob, AdvantageJob, PolicyLossJob, RmsNormJob, RmsNormBackwardJob, SwigluJob,
                 SwigluBackwardJob, RotaryJob, RememberJob, AttendJob, DrawJob, GradientSquaresJob, AdamwJob>;

/// Whether the kernels serve this tensor. If not, it is on the processor.
bool has_kernels(const at::Tensor& tensor);

/// Queues the job on the current stream of the device that `beside` is on.
void run_kernel(const at::Tensor& beside, const KernelJob& job);

/// The bytes of a GPU that this process can still take, with those that libtorch holds in reserve.
std::size_t free_gpu_memory(int card);

/// Connects the team's GPUs, of which `beside` is on this process's. Returns their own way to do `Team::sum`.
std::function<void(const at::Tensor&)> connect_gpus(const at::Tensor& beside, const Team& team);

}  // namespace querist::neural
