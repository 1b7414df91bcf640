#include "policies/neural/model/runtime.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <malloc.h>

#include <climits>

namespace querist::neural {

void start_runtime(int threads) {
  // By default each large tensor's memory goes back to the system, and is faulted in again for the next.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  if (threads > 0) {
    at::set_num_threads(threads);
  }
  // An exact resume needs these on a GPU. The processor's kernels are repeatable as they are.
  if (at::hasCUDA()) {
    at::globalContext().setDeterministicAlgorithms(true, false);
    at::globalContext().setDeterministicFillUninitializedMemory(false);
  }
}

void release_free_memory() { malloc_trim(0); }

}  // namespace querist::neural
