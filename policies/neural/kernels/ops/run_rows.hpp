#pragma once

#include <ATen/Parallel.h>

#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/processor/rows.hpp"

namespace querist::neural {

/// Runs a job that goes row by row, on the device that `beside` is on. That tensor has about as many numbers
/// as the job touches, which says how many rows are worth a thread.
template <typename Job>
void run_rows(const at::Tensor& beside, const Job& job) {
  if (has_kernels(beside)) {
    run_kernel(beside, job);
    return;
  }
  constexpr std::int64_t kLeastNumbers = 16384;
  at::parallel_for(0, job.rows, 1 + (job.rows * kLeastNumbers / (beside.numel() + 1)),
                   [&](std::int64_t begin, std::int64_t end) {
                     for (std::int64_t row = begin; row < end; ++row) {
                       compute_row(job, row);
                     }
                   });
}

}  // namespace querist::neural
