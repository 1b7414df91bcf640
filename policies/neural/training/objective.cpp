#include "policies/neural/training/objective.hpp"

#include <ATen/ATen.h>

#include "policies/neural/kernels/ops/policy_loss.hpp"

namespace querist::neural {
namespace {

LossTerms terms_of(std::span<const Target> targets, std::span<const Sequence> sequences,
                   const Objective& objective, std::span<const float> weights) {
  LossTerms terms{
      .clip = objective.clip, .kl_weight = objective.kl_weight, .importance_cap = objective.importance_cap};
  for (const Target& target : targets) {
    terms.sequences.push_back(static_cast<std::int64_t>(target.sequence));
    if (!weights.empty()) {
      terms.weights.push_back(weights[target.sequence]);
    }
    if (objective.importance_cap > 0) {
      terms.drawn.push_back(sequences[target.sequence].drawn.at(target.position));
    }
    for (const auto& [from, to] :
         {std::pair{&objective.sampled, &terms.sampled}, {&objective.anchor, &terms.anchor}}) {
      if (!from->empty()) {
        to->push_back(static_cast<float>((*from)[target.sequence][target.position]));
      }
    }
  }
  return terms;
}

/// The weights that turn a mean over all tokens into a mean of each sequence's own mean.
std::vector<float> reply_weights(std::span<const Sequence> sequences, std::size_t tokens) {
  std::vector<float> weights;
  for (const Sequence& sequence : sequences) {
    const std::size_t own = std::max<std::size_t>(sequence.scored(), 1);
    weights.push_back(static_cast<float>(tokens) / static_cast<float>(own * sequences.size()));
  }
  return weights;
}

}  // namespace

Loss compute_gradient(const Decoder& decoder, const Adapter& adapter, const Batch& batch,
                      const Objective& objective, const Scoring& scoring) {
  Loss loss;
  for (const Sequence& sequence : batch.sequences) {
    loss.tokens += sequence.scored();
  }
  // The loss is divided by the whole batch's tokens, so that how the batch is cut into packs changes nothing.
  const double share = 1 / static_cast<double>(std::max<std::size_t>(loss.tokens, 1));
  const at::Tensor advantages =
      batch.credits.empty()
          ? decoder.embeddings().new_ones({std::ssize(batch.sequences)}, at::kFloat)
          : advantages_beside(decoder.embeddings(), batch.signals, batch.credits, batch.weighing);
  const std::vector<float> weights =
      objective.averages_replies ? reply_weights(batch.sequences, loss.tokens) : std::vector<float>{};
  const at::Tensor totals = advantages.new_zeros({2}, at::kDouble);
  const auto pack_loss = [&](std::span<const Target> targets, const at::Tensor& picked) {
    const std::vector<at::Tensor> sums =
        policy_loss(picked, advantages, terms_of(targets, batch.sequences, objective, weights));
    totals.add_(at::stack({sums[0].detach(), sums[1]}));
    return sums[0] * share;
  };
  loss.log_probabilities = backpropagate(decoder, adapter, batch.sequences, scoring, pack_loss);
  scoring.team.sum(totals);
  loss.value = share * totals[0].item<double>();
  loss.kl = share * totals[1].item<double>();
  return loss;
}

Mismatch mismatch_of(std::span<const Sequence> sequences, const TokenValues& learnt, double importance_cap) {
  Mismatch mismatch;
  double tokens = 0;
  for (std::size_t at = 0; at < sequences.size(); ++at) {
    for (auto own = learnt[at].begin(); const float drawn : sequences[at].drawn) {
      const double gap = *own++ - drawn;
      mismatch.mean += std::abs(gap);
      mismatch.most = std::max(mismatch.most, std::abs(gap));
      mismatch.capped += importance_cap > 0 && std::exp(gap) > importance_cap ? 1 : 0;
      ++tokens;
    }
  }
  mismatch.mean /= std::max(tokens, 1.0);
  mismatch.capped /= std::max(tokens, 1.0);
  return mismatch;
}

}  // namespace querist::neural
