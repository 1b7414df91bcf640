#include "policies/neural/kernels/ops/arguments.hpp"

#include <ATen/ATen.h>

namespace querist::neural {

Precision precision_of(std::initializer_list<at::Tensor> tensors) {
  const at::Tensor& first = *tensors.begin();
  for (const at::Tensor& tensor : tensors) {
    TORCH_CHECK(!tensor.defined() || (tensor.dtype() == first.dtype() && tensor.device() == first.device()),
                "a kernel's tensors must share their type and device");
  }
  TORCH_CHECK(first.dtype() == at::kFloat || first.dtype() == at::kBFloat16, "the kernels take fp32 or bf16");
  return first.dtype() == at::kFloat ? Precision::kFloat : Precision::kBfloat16;
}

void* address_of(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr() : nullptr; }

at::Tensor with_dense_rows(const at::Tensor& heads) {
  return heads.stride(2) == 1 && heads.stride(1) == heads.size(2) ? heads : heads.contiguous();
}

at::Tensor copy_to_device_of(const at::Tensor& beside, std::span<const std::byte> bytes) {
  const at::Tensor copy = at::empty({std::ssize(bytes)}, at::kByte);
  std::ranges::copy(bytes, static_cast<std::byte*>(copy.data_ptr()));
  return copy.to(beside.device());
}

}  // namespace querist::neural
