#include "policies/neural/kernels/ops/run_rows.hpp"

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>

namespace querist::neural {

void for_each_row(const at::Tensor& beside, std::int64_t rows,
                  const std::function<void(std::int64_t)>& work) {
  constexpr std::int64_t kLeastNumbers = 16384;
  at::parallel_for(0, rows, 1 + (rows * kLeastNumbers / (beside.numel() + 1)),
                   [&](std::int64_t begin, std::int64_t end) {
                     for (std::int64_t row = begin; row < end; ++row) {
                       work(row);
                     }
                   });
}

}  // namespace querist::neural
