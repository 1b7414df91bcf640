#include "policies/neural/model/frozen_matrix.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/ops/onednn.hpp"

namespace querist::neural {

struct FrozenMatrix::Copies {
  at::Tensor forward;
  at::Tensor backward;
};

namespace {

/// The product with a frozen matrix and LoRA's update, all through oneDNN. Without an update, both factors
/// are unset.
struct AdaptedProduct : torch::autograd::Function<AdaptedProduct> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& rows,
                            const std::optional<at::Tensor>& down, const std::optional<at::Tensor>& up,
                            const FrozenMatrix::Copies* copies) {
    context->saved_data["transposed"] = copies->backward;
    if (!down || !up) {
      return onednn_linear(rows, copies->forward);
    }
    const at::Tensor narrow = onednn_linear(rows, *down);
    context->save_for_backward({rows, narrow, *down, *up});
    return onednn_add_linear(onednn_linear(rows, copies->forward), narrow, *up);
  }

  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context,
                                          const std::vector<at::Tensor>& gradients) {
    const at::Tensor by_out = gradients.front().contiguous();
    const at::Tensor direct = onednn_linear(by_out, context->saved_data["transposed"].toTensor());
    const std::vector<at::Tensor> saved = context->get_saved_variables();
    if (saved.empty()) {
      return {direct, {}, {}, {}};
    }
    const auto& [rows, narrow, down, up] = std::tie(saved[0], saved[1], saved[2], saved[3]);
    const at::Tensor by_narrow = onednn_linear(by_out, up.t());
    return {onednn_add_linear(direct, by_narrow, down.t()),
            onednn_linear(by_narrow.t(), rows.t()),
            onednn_linear(narrow.t(), by_out.t()).t(),
            {}};
  }
};

}  // namespace

at::Tensor laid_out(const at::Tensor& weights) {
  const bool can_lay_out = !has_kernels(weights) && has_onednn() &&
                           (weights.scalar_type() == at::kFloat || has_bf16_instructions());
  return can_lay_out ? onednn_lay_out(weights) : weights;
}

FrozenMatrix::FrozenMatrix(const at::Tensor& weights)
    : copies_(std::make_shared<Copies>(laid_out(weights))) {}

at::Tensor FrozenMatrix::apply(const at::Tensor& rows) const { return apply(rows, {}, {}); }

at::Tensor FrozenMatrix::apply(const at::Tensor& rows, const at::Tensor& down, const at::Tensor& up) const {
  if (!copies_->forward.is_mkldnn()) {
    const at::Tensor output = at::linear(rows, copies_->forward);
    return down.defined() ? output.addmm_(at::linear(rows, down), up.t()) : output;
  }
  if (at::GradMode::is_enabled() && !copies_->backward.defined()) {
    copies_->backward = onednn_lay_out(copies_->forward.to_dense().t());
  }
  const auto given = [](const at::Tensor& factor) {
    return factor.defined() ? std::optional(factor) : std::nullopt;
  };
  return AdaptedProduct::apply(rows, given(down), given(up), copies_.get());
}

}  // namespace querist::neural
