#pragma once

#include <memory>

#include "policies/neural/model/tensor_fwd.hpp"

namespace querist::neural {

/// A matrix of weights that never change. On the processor, it is converted once to oneDNN's layout.
/// A plain product converts it on every call, which for a few rows costs more than the arithmetic.
class FrozenMatrix {
 public:
  FrozenMatrix() = default;
  /// `weights` is [outputs, inputs].
  explicit FrozenMatrix(const at::Tensor& weights);

  /// Maps [rows, inputs] to [rows, outputs]. With oneDNN, the first call that needs a gradient makes a
  /// second, transposed copy of the weights.
  [[nodiscard]] at::Tensor apply(const at::Tensor& rows) const;

  struct Copies;

 private:
  std::shared_ptr<Copies> copies_;
};

}  // namespace querist::neural
