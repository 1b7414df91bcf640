#include "policies/neural/kernels/cuda/packs.cuh"
#include "policies/neural/kernels/cuda/threads.cuh"

// A block takes a piece, so one launch serves every tensor.
namespace querist::neural {
namespace {

/// Calls `visit` with a pack and a place for each of this thread's parts of a piece.
template <typename Visit>
__device__ void through_piece(const Piece& piece, Visit visit) {
  using Wide = Packed<float, kWidestAccess / sizeof(float)>;
  const bool is_wide = is_aligned(piece.gradient) && is_aligned(piece.parameter) && is_aligned(piece.mean) &&
                       is_aligned(piece.square);
  const std::int64_t packs = is_wide ? piece.size / Wide::kStep : 0;
  for (std::int64_t place = threadIdx.x; place < packs; place += kBlock) {
    visit(Wide{}, place);
  }
  for (std::int64_t place = (packs * Wide::kStep) + threadIdx.x; place < piece.size; place += kBlock) {
    visit(Packed<float, 1>{}, place);
  }
}

__global__ void __launch_bounds__(kBlock) gradient_squares_kernel(GradientSquaresJob job) {
  const Piece piece = job.pieces[blockIdx.x];
  float sum = 0;
  through_piece(piece, [&]<typename Pack>(Pack, std::int64_t place) {
    for (const float value : Pack::load(piece.gradient, place)) {
      sum += value * value;
    }
  });
  sum = team_sum(sum, kBlock);
  if (threadIdx.x == 0) {
    job.sums[blockIdx.x] = sum;
  }
}

__global__ void __launch_bounds__(kBlock) adamw_kernel(AdamwJob job) {
  const Piece piece = job.pieces[blockIdx.x];
  through_piece(piece, [&]<typename Pack>(Pack, std::int64_t place) {
    const auto gradient = Pack::load(piece.gradient, place);
    auto parameter = Pack::load(piece.parameter, place);
    auto mean = Pack::load(piece.mean, place);
    auto square = Pack::load(piece.square, place);
    for (std::size_t at = 0; at < Pack::kSize; ++at) {
      const float slope = gradient[at] * job.cut;
      mean[at] += (slope - mean[at]) * job.mean_step;
      square[at] += ((slope * slope) - square[at]) * job.square_step;
      const float spread = (sqrtf(square[at]) / job.root) + job.epsilon;
      parameter[at] = (parameter[at] * job.kept) - (job.rate * mean[at] / spread);
    }
    Pack::store(piece.parameter, place, parameter);
    Pack::store(piece.mean, place, mean);
    Pack::store(piece.square, place, square);
  });
}

}  // namespace

void launch(const GradientSquaresJob& job, Stream stream) {
  queue(gradient_squares_kernel, job.count, kBlock, stream, job);
}

void launch(const AdamwJob& job, Stream stream) { queue(adamw_kernel, job.count, kBlock, stream, job); }

}  // namespace querist::neural
