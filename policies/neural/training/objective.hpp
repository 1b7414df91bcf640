#pragma once

#include "policies/neural/model/scoring.hpp"
#include "policies/neural/training/advantages.hpp"

namespace querist::neural {

/// The loss is a mean over a batch's scored tokens, of minus the advantage times the log-probability.
/// Supervised learning is the case where every advantage is 1.
struct Objective {
  /// The first pass's log-probabilities, set for the second and later passes over a batch. The loss then uses
  /// the ratio of the current probability to the sampled one, in place of the log-probability.
  TokenValues sampled;
  /// PPO's clip range: moving that ratio further than this from 1 earns nothing more. 0 is no limit.
  double clip = 0;
  /// The log-probabilities under a frozen model, and the weight of the divergence from it.
  TokenValues anchor;
  double kl_weight = 0;
  /// Takes the mean over each sequence's tokens first, as GRPO does, so a short reply weighs as much as a
  /// long one.
  bool averages_replies = false;
  /// Weighs each sampled token by its probability in the learner over that in the sampler, up to this. 0
  /// weighs all alike.
  double importance_cap = 0;
};

struct Loss {
  double value = 0;
  double kl = 0;
  std::size_t tokens = 0;
  TokenValues log_probabilities;
};

/// Makes the loss's gradient that of the adapter's parameters, which must have none.
Loss compute_gradient(const Decoder& decoder, const Adapter& adapter, const Batch& batch,
                      const Objective& objective, const Scoring& scoring);

/// How far the learner's log-probabilities are from the sampler's, over the sampled tokens.
struct Mismatch {
  /// Of the absolute differences, in nats.
  double mean = 0;
  double most = 0;
  /// The share of tokens whose weight is cut to the cap.
  double capped = 0;
};

Mismatch mismatch_of(std::span<const Sequence> sequences, const TokenValues& learnt, double importance_cap);

}  // namespace querist::neural
