#include "policies/neural/kernels/ops/layers.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include "policies/neural/kernels/ops/arguments.hpp"
#include "policies/neural/kernels/ops/run_rows.hpp"

namespace querist::neural {
namespace {

using torch::autograd::AutogradContext;
using Tensors = std::vector<at::Tensor>;

struct FusedNorm : torch::autograd::Function<FusedNorm> {
  static Tensors forward(AutogradContext* context, const at::Tensor& input,
                         const std::optional<at::Tensor>& added, const at::Tensor& weight, double epsilon) {
    const at::Tensor residual = added.value_or(at::Tensor());
    TORCH_CHECK(weight.numel() == input.size(-1) && (!added || residual.sizes() == input.sizes()),
                "a norm's shapes do not match");
    TORCH_CHECK(!weight.requires_grad(), "the fused norm gives its weight no gradient");
    const at::Tensor sum = added ? at::empty_like(input) : at::Tensor();
    const at::Tensor normed = at::empty_like(input);
    const at::Tensor scales = input.new_empty({input.numel() / weight.numel()}, at::kFloat);
    run_rows(input, RmsNormJob{.precision = precision_of({input, residual, weight}),
                               .rows = scales.numel(),
                               .width = weight.numel(),
                               .epsilon = static_cast<float>(epsilon),
                               .input = input.data_ptr(),
                               .weight = weight.data_ptr(),
                               .residual = address_of(residual),
                               .sum = address_of(sum),
                               .normed = normed.data_ptr(),
                               .scales = scales.data_ptr<float>()});
    context->save_for_backward({added ? sum : input, weight, scales});
    return added ? Tensors{normed, sum} : Tensors{normed};
  }

  static Tensors backward(AutogradContext* context, const Tensors& gradients) {
    const Tensors saved = context->get_saved_variables();
    const at::Tensor& sum = saved[0];
    const at::Tensor by_normed = gradients[0].contiguous();
    const at::Tensor by_sum = gradients.size() > 1 ? gradients[1].contiguous() : at::Tensor();
    const at::Tensor gradient = at::empty_like(sum);
    run_rows(sum, RmsNormBackwardJob{.precision = precision_of({sum, by_normed, by_sum}),
                                     .rows = saved[2].numel(),
                                     .width = saved[1].numel(),
                                     .sum = sum.data_ptr(),
                                     .weight = saved[1].data_ptr(),
                                     .scales = saved[2].const_data_ptr<float>(),
                                     .normed_gradient = by_normed.data_ptr(),
                                     .sum_gradient = address_of(by_sum),
                                     .gradient = gradient.data_ptr()});
    return {gradient, by_sum.defined() ? gradient : at::Tensor(), {}, {}};
  }
};

struct FusedSwiglu : torch::autograd::Function<FusedSwiglu> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& gate_up) {
    TORCH_CHECK(gate_up.dim() == 2 && gate_up.size(1) % 2 == 0, "SwiGLU takes rows of an even width");
    at::Tensor out = gate_up.new_empty({gate_up.size(0), gate_up.size(1) / 2});
    run_rows(out, SwigluJob{.precision = precision_of({out}),
                            .rows = out.size(0),
                            .width = out.size(1),
                            .gate_up = gate_up.data_ptr(),
                            .out = out.data_ptr()});
    context->save_for_backward({gate_up});
    return out;
  }

  static Tensors backward(AutogradContext* context, const Tensors& gradients) {
    const at::Tensor gate_up = context->get_saved_variables()[0];
    const at::Tensor by_out = gradients[0].contiguous();
    const at::Tensor gradient = at::empty_like(gate_up);
    run_rows(gate_up, SwigluBackwardJob{.precision = precision_of({gate_up, by_out}),
                                        .rows = by_out.size(0),
                                        .width = by_out.size(1),
                                        .gate_up = gate_up.data_ptr(),
                                        .out_gradient = by_out.data_ptr(),
                                        .gradient = gradient.data_ptr()});
    return {gradient};
  }
};

at::Tensor turned(const at::Tensor& heads, const at::Tensor& cosines, const at::Tensor& sines,
                  bool is_backward) {
  const at::Tensor input = with_dense_rows(heads);
  at::Tensor out = input.new_empty(input.sizes());
  run_rows(input, RotaryJob{.precision = precision_of({input, cosines, sines}),
                            .rows = input.size(0),
                            .heads = input.size(1),
                            .half = input.size(2) / 2,
                            .input = input.data_ptr(),
                            .stride = input.stride(0),
                            .cosines = cosines.data_ptr(),
                            .sines = sines.data_ptr(),
                            .is_backward = is_backward,
                            .out = out.data_ptr()});
  return out;
}

struct FusedRotary : torch::autograd::Function<FusedRotary> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& heads, const at::Tensor& cosines,
                            const at::Tensor& sines) {
    TORCH_CHECK(heads.dim() == 3 && heads.size(2) % 2 == 0 && sines.sizes() == cosines.sizes() &&
                    cosines.numel() == heads.size(0) * heads.size(2),
                "a rotary embedding's shapes do not match");
    context->save_for_backward({cosines, sines});
    return turned(heads, cosines, sines, false);
  }

  static Tensors backward(AutogradContext* context, const Tensors& gradients) {
    const Tensors tables = context->get_saved_variables();
    return {turned(gradients[0], tables[0], tables[1], true), {}, {}};
  }
};

}  // namespace

at::Tensor normalize(const at::Tensor& rows, const at::Tensor& weight, double epsilon) {
  return FusedNorm::apply(rows.contiguous(), std::optional<at::Tensor>(), weight.contiguous(), epsilon)[0];
}

Tensors add_and_normalize(const at::Tensor& rows, const at::Tensor& residual, const at::Tensor& weight,
                          double epsilon) {
  return FusedNorm::apply(rows.contiguous(), std::optional(residual.contiguous()), weight.contiguous(),
                          epsilon);
}

at::Tensor swiglu(const at::Tensor& gate_up) { return FusedSwiglu::apply(gate_up.contiguous()); }

at::Tensor geglu(const at::Tensor& gate_up) {
  const Tensors halves = gate_up.chunk(2, 1);
  return at::gelu(halves[0], "tanh") * halves[1];
}

at::Tensor soft_capped(const at::Tensor& values, double cap) {
  return cap > 0 ? (values / cap).tanh_() * cap : values;
}

at::Tensor rotary(const at::Tensor& heads, const at::Tensor& cosines, const at::Tensor& sines) {
  return FusedRotary::apply(heads, cosines.contiguous(), sines.contiguous());
}

}  // namespace querist::neural
