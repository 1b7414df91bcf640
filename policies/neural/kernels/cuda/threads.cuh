#pragma once

#include <cuda_runtime.h>

#include <array>
#include <limits>
#include <stdexcept>
#include <string>

#include "policies/neural/kernels/jobs.hpp"

namespace querist::neural {

constexpr unsigned kWarp = 32;
constexpr unsigned kBlock = 256;

QUERIST_ANYWHERE constexpr std::int64_t divide_up(std::int64_t count, std::int64_t size) {
  return (count + size - 1) / size;
}

constexpr unsigned whole_warps(std::int64_t threads) {
  return static_cast<unsigned>(divide_up(threads, kWarp)) * kWarp;
}

__device__ inline std::int64_t thread_number() {
  return (static_cast<std::int64_t>(blockIdx.x) * blockDim.x) + threadIdx.x;
}

/// Gives each thread the result over its team, which is the whole block or a power of two within a warp.
/// Every thread of the block must call it.
template <typename Combine>
__device__ float reduce(float value, unsigned team, Combine combine) {
  for (unsigned distance = (team < kWarp ? team : kWarp) / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, static_cast<int>(distance)));
  }
  if (team <= kWarp) {
    return value;
  }
  __shared__ std::array<float, kWarp> of_warps;
  if (threadIdx.x % kWarp == 0) {
    of_warps[threadIdx.x / kWarp] = value;
  }
  __syncthreads();
  value = of_warps[0];
  for (unsigned warp = 1; warp < team / kWarp; ++warp) {
    value = combine(value, of_warps[warp]);
  }
  return value;
}

// `team_sum` and `team_most` have separate shared memory, so a kernel may call each once without a further
// barrier.
__device__ inline float team_sum(float value, unsigned team) {
  return reduce(value, team, [](float left, float right) { return left + right; });
}

__device__ inline float team_most(float value, unsigned team) {
  return reduce(value, team, [](float left, float right) { return fmaxf(left, right); });
}

template <typename... Arguments>
void queue(void (*kernel)(Arguments...), std::int64_t blocks, unsigned threads, Stream stream,
           Arguments... arguments) {
  if (blocks == 0) {
    return;
  }
  if (blocks > std::numeric_limits<int>::max()) {
    throw std::length_error("a tensor is too large for one CUDA kernel");
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3{static_cast<unsigned>(blocks)};
  config.blockDim = dim3{threads};
  config.stream = static_cast<cudaStream_t>(stream);
  if (const cudaError_t error = cudaLaunchKernelEx(&config, kernel, arguments...); error != cudaSuccess) {
    throw std::runtime_error(std::string("a CUDA kernel did not start: ") + cudaGetErrorString(error));
  }
}

}  // namespace querist::neural
