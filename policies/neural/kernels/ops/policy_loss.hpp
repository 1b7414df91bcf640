#pragma once

#include <span>
#include <vector>

#include "policies/neural/kernels/formulas.hpp"
#include "policies/neural/model/tensor_fwd.hpp"

namespace querist::neural {

/// Returns each credit's advantage, in fp32 on the device that `beside` is on.
at::Tensor advantages_beside(const at::Tensor& beside, std::span<const double> signals,
                             std::span<const AdvantageInputs> credits, AdvantageOptions weighing);

/// What the loss knows of each token, beside its log-probability.
struct LossTerms {
  /// For each token, its sequence's index among the advantages. A negative index masks the token.
  std::vector<std::int64_t> sequences;
  /// Each token's log-probability before the batch's first update, under the frozen model, and in the
  /// sampler. Any of these lists may be empty.
  std::vector<float> sampled;
  std::vector<float> anchor;
  std::vector<float> drawn;
  /// What each token's loss is multiplied by. An empty list leaves them as they are.
  std::vector<float> weights;
  double clip = 0;
  double kl_weight = 0;
  double importance_cap = 0;
};

/// Returns two sums over the tokens: the whole loss, which has a gradient, and the KL divergence, which has
/// none.
std::vector<at::Tensor> policy_loss(const at::Tensor& log_probabilities, const at::Tensor& advantages,
                                    const LossTerms& terms);

}  // namespace querist::neural
