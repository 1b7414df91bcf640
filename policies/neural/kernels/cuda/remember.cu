#include "policies/neural/kernels/cuda/packs.cuh"
#include "policies/neural/kernels/cuda/threads.cuh"

namespace querist::neural {
namespace {

/// A thread takes one pack of a key, and the same of a value.
template <typename Pack>
__global__ void __launch_bounds__(kBlock) remember_kernel(RememberJob job) {
  const std::int64_t packs = job.width / Pack::kStep;
  const std::int64_t row = thread_number() / packs;
  const std::int64_t place = thread_number() % packs;
  if (row >= job.rows) {
    return;
  }
  Pack* const slot = static_cast<Pack*>(job.memory) + (job.slots[row] * 2 * packs);
  slot[place] = static_cast<const Pack*>(job.keys)[(row * (job.key_stride / Pack::kStep)) + place];
  slot[packs + place] =
      static_cast<const Pack*>(job.values)[(row * (job.value_stride / Pack::kStep)) + place];
}

}  // namespace

void launch(const RememberJob& job, Stream stream) {
  with_pack(job.precision, {job.keys, job.values, job.memory}, {job.width, job.key_stride, job.value_stride},
            [&]<typename Pack>(Pack) {
              queue(remember_kernel<Pack>, divide_up(job.rows * job.width / Pack::kStep, kBlock), kBlock,
                    stream, job);
            });
}

}  // namespace querist::neural
