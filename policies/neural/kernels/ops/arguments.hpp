#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>

#include "policies/neural/kernels/jobs.hpp"
#include "policies/neural/model/tensor_fwd.hpp"

namespace querist::neural {

/// Returns the tensors' precision. Throws unless they share a device, and a type that the kernels support.
/// Undefined tensors are skipped.
Precision precision_of(std::initializer_list<at::Tensor> tensors);

/// Returns the tensor's data, or null for an undefined tensor.
void* address_of(const at::Tensor& tensor);

/// Returns [rows, heads, size] with each row dense. Queries, keys and values are slices of one product's
/// rows, and so need no copy.
at::Tensor with_dense_rows(const at::Tensor& heads);

/// Copies the bytes to the device that `beside` is on.
at::Tensor copy_to_device_of(const at::Tensor& beside, std::span<const std::byte> bytes);

}  // namespace querist::neural
