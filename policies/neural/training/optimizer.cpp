#include "policies/neural/training/optimizer.hpp"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "harness/core/errors.hpp"

namespace querist::neural {

Optimizer::Optimizer(const Adapter& adapter, const Adapter& anchor)
    : count_(adapter.parameters().size()), state_(adapter.parameters()), names_(adapter.names()) {
  for (const char* moment : {"mean.", "square."}) {
    for (std::size_t at = 0; at < count_; ++at) {
      state_.push_back(at::zeros_like(state_[at]));
      names_.push_back(moment + names_[at]);
    }
  }
  for (std::size_t at = 0; at < anchor.parameters().size(); ++at) {
    state_.push_back(anchor.parameters()[at]);
    names_.push_back("anchor." + names_[at]);
  }
}

Optimizer::~Optimizer() = default;

double Optimizer::update(const AdamwOptions& descent) {
  std::vector<at::Tensor> gradients;
  gradients.reserve(count_);
  for (std::size_t at = 0; at < count_; ++at) {
    gradients.push_back(std::exchange(state_[at].mutable_grad(), {}).contiguous());
  }
  const double norm = adamw(gradients, state_, descent, updates_ + 1);
  if (!std::isfinite(norm)) {
    throw InputError("the gradient is not finite, so the training has diverged; lower the learning rate");
  }
  ++updates_;
  return norm;
}

void Optimizer::restart() {
  const at::NoGradGuard no_gradients;
  updates_ = 0;
  for (std::size_t at = count_; at < state_.size(); ++at) {
    at < 3 * count_ ? state_[at].zero_() : state_[at].copy_(state_[at % count_]);
  }
}

}  // namespace querist::neural
