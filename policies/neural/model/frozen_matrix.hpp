#pragma once

#include <memory>

#include "policies/neural/model/tensor_fwd.hpp"

namespace querist::neural {

/// Converts weights of [outputs, inputs] to oneDNN's layout, where oneDNN can use them. A plain product
/// converts them on every call, which for a few rows costs more than the arithmetic.
at::Tensor laid_out(const at::Tensor& weights);

/// A matrix of weights that never change, laid out once.
class FrozenMatrix {
 public:
  FrozenMatrix() = default;
  /// `weights` is [outputs, inputs].
  explicit FrozenMatrix(const at::Tensor& weights);

  /// Maps [rows, inputs] to [rows, outputs]. With oneDNN, the first call that needs a gradient makes a
  /// second, transposed copy of the weights.
  [[nodiscard]] at::Tensor apply(const at::Tensor& rows) const;
  /// Also adds LoRA's update, unless its factors are undefined: `down` is [rank, inputs], and `up` is
  /// [outputs, rank]. When gradients are off, they may come from `laid_out`.
  [[nodiscard]] at::Tensor apply(const at::Tensor& rows, const at::Tensor& down, const at::Tensor& up) const;

  struct Copies;

 private:
  std::shared_ptr<Copies> copies_;
};

}  // namespace querist::neural
