#include <bit>

#include "policies/neural/kernels/cuda/packs.cuh"
#include "policies/neural/kernels/cuda/threads.cuh"

// A team of threads takes a row, and goes through it twice; the second time it is in the cache.
namespace querist::neural {
namespace {

constexpr unsigned kLargestTeam = 512;

/// One thread's part of a row, as places of packs.
struct RowShare {
  std::int64_t row;
  std::int64_t start;
  std::int64_t first;
  /// The number of packs in the row. It is 0 beyond the last row, where a thread has only to join the
  /// reduction.
  std::int64_t packs;

  __device__ RowShare(std::int64_t rows, std::int64_t row_packs, unsigned team)
      : row((static_cast<std::int64_t>(blockIdx.x) * (blockDim.x / team)) + (threadIdx.x / team)),
        start(row * row_packs),
        first(threadIdx.x % team),
        packs(row < rows ? row_packs : 0) {}
};

template <typename Pack>
__global__ void __launch_bounds__(kLargestTeam) rms_norm_kernel(RmsNormJob job, unsigned team) {
  const RowShare share(job.rows, job.width / Pack::kStep, team);
  float squares = 0;
  for (std::int64_t place = share.first; place < share.packs; place += team) {
    auto values = Pack::load(job.input, share.start + place);
    if (job.residual != nullptr) {
      const auto residual = Pack::load(job.residual, share.start + place);
      for (std::size_t at = 0; at < Pack::kSize; ++at) {
        values[at] += residual[at];
      }
      Pack::store(job.sum, share.start + place, values);
      // The gradient will see the rounded sum.
      values = Pack::rounded(values).widened();
    }
    for (const float value : values) {
      squares += value * value;
    }
  }
  const float scale = 1 / sqrtf((team_sum(squares, team) / static_cast<float>(job.width)) + job.epsilon);
  if (share.first == 0 && share.packs > 0) {
    job.scales[share.row] = scale;
  }
  for (std::int64_t place = share.first; place < share.packs; place += team) {
    auto values = Pack::load(job.residual != nullptr ? job.sum : job.input, share.start + place);
    const auto weight = Pack::load(job.weight, place);
    for (std::size_t at = 0; at < Pack::kSize; ++at) {
      values[at] *= scale * weight[at];
    }
    Pack::store(job.normed, share.start + place, values);
  }
}

template <typename Pack>
__global__ void __launch_bounds__(kLargestTeam)
    rms_norm_backward_kernel(RmsNormBackwardJob job, unsigned team) {
  const RowShare share(job.rows, job.width / Pack::kStep, team);
  const float scale = share.packs > 0 ? job.scales[share.row] : 0;
  float along = 0;
  for (std::int64_t place = share.first; place < share.packs; place += team) {
    const auto values = Pack::load(job.sum, share.start + place);
    const auto slopes = Pack::load(job.normed_gradient, share.start + place);
    const auto weight = Pack::load(job.weight, place);
    for (std::size_t at = 0; at < Pack::kSize; ++at) {
      along += slopes[at] * weight[at] * (values[at] * scale);
    }
  }
  along = team_sum(along, team) / static_cast<float>(job.width);
  for (std::int64_t place = share.first; place < share.packs; place += team) {
    auto gradient = job.sum_gradient != nullptr ? Pack::load(job.sum_gradient, share.start + place)
                                                : typename Pack::Floats{};
    const auto values = Pack::load(job.sum, share.start + place);
    const auto slopes = Pack::load(job.normed_gradient, share.start + place);
    const auto weight = Pack::load(job.weight, place);
    for (std::size_t at = 0; at < Pack::kSize; ++at) {
      gradient[at] += scale * ((slopes[at] * weight[at]) - (values[at] * scale * along));
    }
    Pack::store(job.gradient, share.start + place, gradient);
  }
}

/// Narrow rows, such as a head's, share a block.
template <typename Job>
void queue_rows(void (*kernel)(Job, unsigned), const Job& job, std::int64_t packs, Stream stream) {
  const auto wanted = static_cast<unsigned>(std::min<std::int64_t>(packs, kLargestTeam));
  const unsigned team = wanted <= kWarp ? std::bit_ceil(wanted) : whole_warps(wanted);
  const unsigned threads = team <= kWarp ? kBlock : team;
  queue(kernel, divide_up(job.rows, threads / team), threads, stream, job, team);
}

}  // namespace

void launch(const RmsNormJob& job, Stream stream) {
  with_pack(
      job.precision, {job.input, job.weight, job.residual, job.sum, job.normed}, {job.width},
      [&]<typename Pack>(Pack) { queue_rows(rms_norm_kernel<Pack>, job, job.width / Pack::kStep, stream); });
}

void launch(const RmsNormBackwardJob& job, Stream stream) {
  with_pack(job.precision, {job.sum, job.weight, job.normed_gradient, job.sum_gradient, job.gradient},
            {job.width}, [&]<typename Pack>(Pack) {
              queue_rows(rms_norm_backward_kernel<Pack>, job, job.width / Pack::kStep, stream);
            });
}

}  // namespace querist::neural
