#pragma once

#include <functional>

#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/processor/rows.hpp"

namespace querist::neural {

/// Shares the rows among the processor's threads. `beside` has about as many numbers as the work touches,
/// which says how many rows are worth a thread.
void for_each_row(const at::Tensor& beside, std::int64_t rows, const std::function<void(std::int64_t)>& work);

/// Runs a job that goes row by row, on the device that `beside` is on.
template <typename Job>
void run_rows(const at::Tensor& beside, const Job& job) {
  if (has_kernels(beside)) {
    run_kernel(beside, job);
  } else {
    for_each_row(beside, job.rows, [&](std::int64_t row) { compute_row(job, row); });
  }
}

}  // namespace querist::neural
