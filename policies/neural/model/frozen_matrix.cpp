#include "policies/neural/model/frozen_matrix.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include "policies/neural/kernels/ops/onednn.hpp"

namespace querist::neural {

struct FrozenMatrix::Copies {
  at::Tensor forward;
  at::Tensor backward;
};

namespace {

struct FrozenProduct : torch::autograd::Function<FrozenProduct> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& rows,
                            const FrozenMatrix::Copies* copies) {
    context->saved_data["transposed"] = copies->backward;
    return onednn_linear(rows, copies->forward);
  }

  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context,
                                          const std::vector<at::Tensor>& gradients) {
    return {onednn_linear(gradients.front(), context->saved_data["transposed"].toTensor()), {}};
  }
};

}  // namespace

FrozenMatrix::FrozenMatrix(const at::Tensor& weights) {
  const bool can_lay_out =
      weights.is_cpu() && has_onednn() && (weights.scalar_type() == at::kFloat || has_bf16_instructions());
  copies_ = std::make_shared<Copies>(can_lay_out ? onednn_lay_out(weights) : weights);
}

at::Tensor FrozenMatrix::apply(const at::Tensor& rows) const {
  if (!copies_->forward.is_mkldnn()) {
    return at::linear(rows, copies_->forward);
  }
  if (!rows.requires_grad() || !at::GradMode::is_enabled()) {
    return onednn_linear(rows, copies_->forward);
  }
  if (!copies_->backward.defined()) {
    copies_->backward = onednn_lay_out(copies_->forward.to_dense().t());
  }
  return FrozenProduct::apply(rows, copies_.get());
}

}  // namespace querist::neural
