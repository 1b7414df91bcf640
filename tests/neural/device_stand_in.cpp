// Where $QUERIST_STAND_IN names a file, tensors on the processor take the GPU's path through the stand-in,
// and the file gets a line for each kernel that runs.

#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <typeinfo>

#include "policies/neural/kernels/device.hpp"

namespace querist::neural {

bool has_kernels(const at::Tensor& /*tensor*/) { return std::getenv("QUERIST_STAND_IN") != nullptr; }

void run_kernel(const at::Tensor& /*beside*/, const KernelJob& job) {
  std::visit(
      [](const auto& own) {
        std::ofstream(std::getenv("QUERIST_STAND_IN"), std::ios::app) << typeid(own).name() << '\n';
        launch(own, nullptr);
      },
      job);
}

std::size_t free_gpu_memory(int /*card*/) {
  throw std::logic_error("the stand-in has the processor's memory");
}

std::function<void(const at::Tensor&)> connect_gpus(const at::Tensor& /*beside*/, const Team& team) {
  return team.sum;
}

}  // namespace querist::neural
