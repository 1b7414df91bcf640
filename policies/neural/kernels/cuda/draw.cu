#include "policies/neural/kernels/cuda/threads.cuh"

// A block takes a row of logits, and each of its warps sums one part. Every thread follows the same draw.
namespace querist::neural {
namespace {

constexpr unsigned kDrawThreads = kDrawParts * kWarp;

struct WarpSums {
  /// In shared memory.
  float* sums;

  __device__ static float exp(float power) { return expf(power); }

  template <typename Weight>
  [[nodiscard]] __device__ const float* parts(int begin, int end, int width, Weight weight) const {
    const int first = begin + (static_cast<int>(threadIdx.x / kWarp) * width);
    const int stop = first + width < end ? first + width : end;
    float own = 0;
#pragma unroll 8
    for (int token = first + static_cast<int>(threadIdx.x % kWarp); token < stop; token += int{kWarp}) {
      own += weight(token);
    }
    own = team_sum(own, kWarp);
    // A slower warp may still be reading the last sums.
    __syncthreads();
    if (threadIdx.x % kWarp == 0) {
      sums[threadIdx.x / kWarp] = own;
    }
    __syncthreads();
    return sums;
  }
};

__global__ void __launch_bounds__(kDrawThreads) draw_kernel(DrawJob job) {
  __shared__ std::array<float, kDrawParts> shared;
  const float* const logits = job.logits + (blockIdx.x * job.vocabulary);
  float most = -INFINITY;
#pragma unroll 8
  for (std::int64_t token = threadIdx.x; token < job.vocabulary; token += kDrawThreads) {
    most = fmaxf(most, logits[token]);
  }
  const WarpSums sums{shared.data()};
  const Drawn drawn = draw_token(sums, logits, static_cast<int>(job.vocabulary),
                                 team_most(most, kDrawThreads), job.rules[blockIdx.x]);
  if (threadIdx.x == 0) {
    job.drawn[blockIdx.x] = drawn;
  }
}

}  // namespace

void launch(const DrawJob& job, Stream stream) { queue(draw_kernel, job.rows, kDrawThreads, stream, job); }

}  // namespace querist::neural
