#include "policies/neural/kernels/ops/adamw.hpp"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/ops/arguments.hpp"

namespace querist::neural {
namespace {

AdamwJob step_for(double norm, const AdamwOptions& descent, std::size_t update) {
  const auto correction = [&](double decay) { return 1 - std::pow(decay, static_cast<double>(update)); };
  const double limit = descent.max_gradient_norm;
  return {.cut = static_cast<float>(limit > 0 ? std::min(1.0, limit / (norm + 1e-6)) : 1),
          .kept = static_cast<float>(1 - (descent.learning_rate * descent.weight_decay)),
          .rate = static_cast<float>(descent.learning_rate / correction(descent.beta1)),
          .root = static_cast<float>(std::sqrt(correction(descent.beta2))),
          .mean_step = static_cast<float>(1 - descent.beta1),
          .square_step = static_cast<float>(1 - descent.beta2),
          .epsilon = static_cast<float>(descent.epsilon)};
}

std::vector<Piece> pieces_of(const std::vector<at::Tensor>& gradients, const std::vector<at::Tensor>& state) {
  std::vector<Piece> pieces;
  for (std::size_t at = 0; at < gradients.size(); ++at) {
    const std::int64_t size = gradients[at].numel();
    const auto numbers = [&](const at::Tensor& tensor) {
      TORCH_CHECK(tensor.is_contiguous() && tensor.numel() == size && tensor.device() == state[0].device(),
                  "AdamW needs dense tensors of their gradient's size, on one device");
      return tensor.data_ptr<float>();
    };
    const Piece whole{.gradient = numbers(gradients[at]),
                      .parameter = numbers(state.at(at)),
                      .mean = numbers(state.at(gradients.size() + at)),
                      .square = numbers(state.at((2 * gradients.size()) + at))};
    for (std::int64_t first = 0; first < size; first += Piece::kMostSize) {
      pieces.push_back({.size = std::min(size - first, Piece::kMostSize),
                        .gradient = whole.gradient + first,
                        .parameter = whole.parameter + first,
                        .mean = whole.mean + first,
                        .square = whole.square + first});
    }
  }
  return pieces;
}

double fused_adamw(const std::vector<at::Tensor>& gradients, const std::vector<at::Tensor>& state,
                   const AdamwOptions& descent, std::size_t update) {
  const std::vector<Piece> pieces = pieces_of(gradients, state);
  const at::Tensor table = copy_to_device_of(state[0], std::as_bytes(std::span(pieces)));
  const at::Tensor sums = state[0].new_empty({std::ssize(pieces)});
  const GradientSquaresJob squares{.count = std::ssize(pieces),
                                   .pieces = static_cast<const Piece*>(table.data_ptr()),
                                   .sums = sums.data_ptr<float>()};
  run_kernel(table, squares);
  const double norm = std::sqrt(sums.sum(at::kDouble).item<double>());
  if (std::isfinite(norm)) {
    AdamwJob step = step_for(norm, descent, update);
    step.count = squares.count;
    step.pieces = squares.pieces;
    run_kernel(table, step);
  }
  return norm;
}

}  // namespace

double adamw(const std::vector<at::Tensor>& gradients, const std::vector<at::Tensor>& state,
             const AdamwOptions& descent, std::size_t update) {
  const at::NoGradGuard no_gradients;
  if (has_kernels(state.at(0))) {
    return fused_adamw(gradients, state, descent, update);
  }
  const auto norm = at::stack(at::_foreach_norm(gradients)).norm().item<double>();
  const AdamwJob step = step_for(norm, descent, update);
  const std::size_t count = std::isfinite(norm) ? gradients.size() : 0;
  for (std::size_t at = 0; at < count; ++at) {
    const at::Tensor gradient = gradients[at] * step.cut;
    const at::Tensor& mean = state[count + at].lerp_(gradient, step.mean_step);
    const at::Tensor& square =
        state[(2 * count) + at].mul_(descent.beta2).addcmul_(gradient, gradient, step.square_step);
    state[at].mul_(step.kept).addcdiv_(mean, square.sqrt().div_(step.root).add_(step.epsilon), -step.rate);
  }
  return norm;
}

}  // namespace querist::neural
