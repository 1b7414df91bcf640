#include "policies/neural/kernels/ops/policy_loss.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/ops/arguments.hpp"

namespace querist::neural {
namespace {

template <typename Job>
void run_each(const at::Tensor& beside, const Job& job) {
  if (has_kernels(beside)) {
    run_kernel(beside, job);
    return;
  }
  for (std::int64_t at = 0; at < job.count; ++at) {
    job(at);
  }
}

struct FusedLoss : torch::autograd::Function<FusedLoss> {
  static std::vector<at::Tensor> forward(torch::autograd::AutogradContext* context, const at::Tensor& own,
                                         const at::Tensor& advantages, const LossTerms* terms) {
    const auto sent = [&](const auto& values) {
      return values.empty() ? at::Tensor() : at::tensor(values).to(own.device());
    };
    const at::Tensor sequences = sent(terms->sequences);
    const at::Tensor sampled = sent(terms->sampled);
    const at::Tensor anchor = sent(terms->anchor);
    const at::Tensor drawn = sent(terms->drawn);
    const at::Tensor weights = sent(terms->weights);
    const at::Tensor losses = at::empty_like(own);
    const at::Tensor divergences = at::empty_like(own);
    const at::Tensor slopes = at::empty_like(own);
    run_each(own, PolicyLossJob{.count = own.numel(),
                                .log_probabilities = own.const_data_ptr<float>(),
                                .sequences = static_cast<const std::int64_t*>(address_of(sequences)),
                                .advantages = advantages.const_data_ptr<float>(),
                                .sampled = static_cast<const float*>(address_of(sampled)),
                                .anchor = static_cast<const float*>(address_of(anchor)),
                                .clip = static_cast<float>(terms->clip),
                                .kl_weight = static_cast<float>(terms->kl_weight),
                                .losses = losses.data_ptr<float>(),
                                .divergences = divergences.data_ptr<float>(),
                                .slopes = slopes.data_ptr<float>(),
                                .weights = static_cast<const float*>(address_of(weights)),
                                .drawn = static_cast<const float*>(address_of(drawn)),
                                .importance_cap = static_cast<float>(terms->importance_cap)});
    context->save_for_backward({slopes});
    const at::Tensor divergence = divergences.sum(at::kDouble);
    context->mark_non_differentiable({divergence});
    return {losses.sum(at::kDouble), divergence};
  }

  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context,
                                          const std::vector<at::Tensor>& gradients) {
    return {context->get_saved_variables()[0] * gradients[0], {}, {}};
  }
};

}  // namespace

at::Tensor advantages_beside(const at::Tensor& beside, std::span<const double> signals,
                             std::span<const AdvantageInputs> credits, AdvantageOptions weighing) {
  const at::Tensor sent_signals = copy_to_device_of(beside, std::as_bytes(signals));
  const at::Tensor sent_credits = copy_to_device_of(beside, std::as_bytes(credits));
  at::Tensor advantages = beside.new_empty({std::ssize(credits)}, at::kFloat);
  run_each(beside, AdvantageJob{.count = std::ssize(credits),
                                .signals = static_cast<const double*>(sent_signals.data_ptr()),
                                .credits = static_cast<const AdvantageInputs*>(sent_credits.data_ptr()),
                                .weighing = weighing,
                                .advantages = advantages.data_ptr<float>()});
  return advantages;
}

std::vector<at::Tensor> policy_loss(const at::Tensor& log_probabilities, const at::Tensor& advantages,
                                    const LossTerms& terms) {
  const auto count = static_cast<std::size_t>(log_probabilities.numel());
  const auto fits = [&](const std::vector<float>& values) {
    return values.empty() || values.size() == count;
  };
  TORCH_CHECK(terms.sequences.size() == count && fits(terms.sampled) && fits(terms.anchor) &&
                  fits(terms.drawn) && fits(terms.weights),
              "the loss needs one of each term for each token");
  TORCH_CHECK(count == 0 || std::ranges::max(terms.sequences) < advantages.numel(),
              "a token has no advantage");
  TORCH_CHECK(precision_of({log_probabilities, advantages}) == Precision::kFloat, "the loss takes fp32");
  return FusedLoss::apply(log_probabilities.contiguous(), advantages.contiguous(), &terms);
}

}  // namespace querist::neural
