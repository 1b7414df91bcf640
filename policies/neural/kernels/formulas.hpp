#pragma once

#include <cmath>
#include <cstdint>

// The loss is defined here once, for the processor and for the GPU.
#ifdef __CUDACC__
#define QUERIST_ANYWHERE __host__ __device__
#else
#define QUERIST_ANYWHERE
#endif

namespace querist::neural {

/// Places one signal (a reward or a gain) in its group: `signals[own]` is compared with the signals from
/// `begin` up to `end`. An empty range gives an advantage of 0.
struct GroupRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t own = 0;
};

/// The two signals behind one sequence's advantage: its rollout's reward, and its turn's information gain.
struct AdvantageInputs {
  GroupRange reward;
  GroupRange gain;
};

struct AdvantageOptions {
  /// Divides the centred rewards by their spread, as GRPO does.
  bool standardizes = false;
  /// The weight of the gain in the advantage. Gains are standardised over all the questions of a group.
  double gain_weight = 0;
  /// Standardising divides by no less than these, so that a nearly flat group's noise stays small.
  double min_reward_std = 0;
  double min_gain_std = 0;
};

/// Returns the signal minus its group's mean, divided by the group's standard deviation if `standardizes`. It
/// averages the distances from the signal, so equal signals give exactly 0, which a rounded mean would not.
QUERIST_ANYWHERE inline double centred(const double* signals, GroupRange standing, bool standardizes,
                                       double min_std) {
  constexpr double kEpsilon = 1e-4;
  const auto count = static_cast<double>(standing.end - standing.begin);
  double lead = 0;
  double squares = 0;
  for (std::int64_t at = standing.begin; at < standing.end; ++at) {
    const double distance = signals[standing.own] - signals[at];
    lead += distance / count;
    squares += distance * distance;
  }
  if (!standardizes || lead == 0) {
    return lead;
  }
  const double deviation = std::sqrt((squares - (count * lead * lead)) / (count - 1));
  return lead / (std::fmax(deviation, min_std) + kEpsilon);
}

QUERIST_ANYWHERE inline double advantage_of(const double* signals, AdvantageInputs credit,
                                            AdvantageOptions weighing) {
  return centred(signals, credit.reward, weighing.standardizes, weighing.min_reward_std) +
         (weighing.gain_weight * centred(signals, credit.gain, true, weighing.min_gain_std));
}

/// A part of one token's loss, and its derivative by the token's log-probability.
struct Term {
  float value = 0;
  float slope = 0;
};

QUERIST_ANYWHERE inline Term plain_term(float advantage, float log_probability) {
  return {.value = -advantage * log_probability, .slope = -advantage};
}

/// PPO's clipped term: -min(advantage x ratio, advantage + |advantage| x clip). A `clip` of 0 is no limit.
QUERIST_ANYWHERE inline Term ratio_term(float advantage, float log_ratio, float clip) {
  const float paid = advantage * std::exp(log_ratio);
  const float most = advantage + (std::fabs(advantage) * clip);
  return clip > 0 && paid > most ? Term{.value = -most} : Term{.value = -paid, .slope = -paid};
}

/// Truncated importance sampling. The sampler and the learner round differently, so a token's term is
/// weighted by the ratio of their probabilities for it, up to `cap`. The weight has no gradient.
QUERIST_ANYWHERE inline float importance(float learner, float sampler, float cap) {
  return std::fmin(std::exp(learner - sampler), cap);
}

/// Schulman's estimate of the KL divergence from the anchor, which is the frozen model: exp(d) - d - 1, where
/// d is `anchor - log_probability`. It is never negative.
QUERIST_ANYWHERE inline Term divergence_term(float anchor, float log_probability) {
  const float gap = anchor - log_probability;
  return {.value = std::expm1(gap) - gap, .slope = -std::expm1(gap)};
}

}  // namespace querist::neural
