#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <nccl.h>

#include <cstdlib>
#include <cstring>

#include "policies/neural/kernels/device.hpp"

namespace querist::neural {
namespace {

void check_nccl(ncclResult_t result) {
  TORCH_CHECK(result == ncclSuccess, "NCCL failed: ", ncclGetErrorString(result),
              "; NCCL_DEBUG=INFO says more");
}

}  // namespace

bool has_kernels(const at::Tensor& tensor) { return tensor.is_cuda(); }

void run_kernel(const at::Tensor& beside, const KernelJob& job) {
  const c10::cuda::CUDAGuard on_its_device(beside.device());
  std::visit([](const auto& own) { launch(own, c10::cuda::getCurrentCUDAStream().stream()); }, job);
}

std::size_t free_gpu_memory(int card) {
  at::globalContext().lazyInitDevice(at::kCUDA);
  const auto index = static_cast<c10::DeviceIndex>(card);
  const c10::cuda::CUDAGuard on_that_device(index);
  std::size_t free = 0;
  std::size_t total = 0;
  C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
  const auto pool = c10::cuda::CUDACachingAllocator::getDeviceStats(index);
  // The first of each statistic covers all of the allocator's pools.
  return free + static_cast<std::size_t>(pool.reserved_bytes[0].current - pool.allocated_bytes[0].current);
}

// This calls NCCL itself, since c10d's class for it has a layout that changes with NCCL's version.
std::function<void(const at::Tensor&)> connect_gpus(const at::Tensor& beside, const Team& team) {
  c10::cuda::set_device(beside.device().index());
  // Otherwise NCCL takes its buffers at the first sum, when libtorch's pool may hold the whole card.
  setenv("NCCL_RUNTIME_CONNECT", "0", 0);
  ncclUniqueId id{};
  if (team.is_leader()) {
    check_nccl(ncclGetUniqueId(&id));
  }
  std::memcpy(&id, team.gather({reinterpret_cast<const char*>(&id), sizeof id}).front().data(), sizeof id);
  ncclComm_t opened = nullptr;
  check_nccl(ncclCommInitRank(&opened, static_cast<int>(team.size), id, static_cast<int>(team.rank)));
  return [team, link = std::shared_ptr<ncclComm>(opened, ncclCommAbort)](const at::Tensor& tensor) {
    // NCCL would wait for a lost process for ever, and Gloo notices at once.
    team.meet();
    const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream(tensor.device().index());
    check_nccl(ncclAllReduce(tensor.data_ptr(), tensor.data_ptr(), static_cast<std::size_t>(tensor.numel()),
                             ncclFloat64, ncclSum, link.get(), stream.stream()));
    stream.synchronize();
  };
}

}  // namespace querist::neural
