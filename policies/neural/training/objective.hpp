#pragma once

#include "policies/neural/model/scoring.hpp"
#include "policies/neural/training/advantages.hpp"

namespace querist::neural {

/// The loss is a mean over a batch's scored tokens, of minus the advantage times the log-probability.
/// Supervised learning is the case where every advantage is 1.
struct Objective {
  /// The log-probabilities at sampling, set for the second and later passes over a batch. The loss then uses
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
};

struct Loss {
  double value = 0;
  double kl = 0;
  std::size_t tokens = 0;
  TokenValues log_probabilities;
};

/// Adds the loss's gradient to that of the adapter's parameters.
Loss accumulate_gradient(const Decoder& decoder, const Adapter& adapter, const Batch& batch,
                         const Objective& objective, const Scoring& scoring);

}  // namespace querist::neural
