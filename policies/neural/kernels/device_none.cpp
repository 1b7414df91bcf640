#include <stdexcept>

#include "policies/neural/kernels/device.hpp"

namespace querist::neural {

constexpr const char* kNoCuda = "this build has no CUDA";

bool has_kernels(const at::Tensor& /*tensor*/) { return false; }

void run_kernel(const at::Tensor& /*beside*/, const KernelJob& /*job*/) { throw std::logic_error(kNoCuda); }

std::size_t free_gpu_memory(int /*card*/) { throw std::logic_error(kNoCuda); }

std::function<void(const at::Tensor&)> connect_gpus(const at::Tensor& /*beside*/, const Team& /*team*/) {
  throw std::logic_error(kNoCuda);
}

}  // namespace querist::neural
