#pragma once

#include <cmath>
#include <cstdint>

#include "policies/neural/kernels/formulas.hpp"

// Sampling a token with no sort, written once for the processor and the GPU. A `Sums` supplies the
// arithmetic:
//
//   float exp(float power);
//   const float* parts(begin, end, width, weight);  // kDrawParts sums of weight(token), over `width` tokens
//   each.
namespace querist::neural {

struct DrawRule {
  /// At 0, the first of the likeliest tokens is chosen.
  float temperature = 0;
  /// A token can be drawn if the chances of all likelier tokens add up to no more than this.
  float top_p = 1;
  /// Random bits.
  std::uint64_t lot = 0;
};

struct Drawn {
  /// Negative if a logit is NaN or the largest is infinite.
  std::int64_t token = -1;
  /// Under the whole distribution at that temperature, whatever `top_p` is. A temperature of 0 counts as 1.
  float log_probability = 0;
};

constexpr int kDrawParts = 16;

QUERIST_ANYWHERE inline double sum_of_parts(const float* parts) {
  double total = 0;
  for (int part = 0; part < kDrawParts; ++part) {
    total += parts[part];
  }
  return total;
}

/// Returns the token at which the running sum of the weights passes `share` of their total, which must be
/// above 0. Each round narrows the range to one of its parts, and never to one without weight.
template <typename Sums, typename Weight>
QUERIST_ANYWHERE int token_at_share(Sums& sums, int vocabulary, const Weight& weight, double share) {
  int begin = 0;
  for (int count = vocabulary; count > 1;) {
    const int width = (count + kDrawParts - 1) / kDrawParts;
    const float* const parts = sums.parts(begin, begin + count, width, weight);
    double rest = share * sum_of_parts(parts);
    int chosen = 0;
    for (int part = 0; part < kDrawParts && rest >= 0; ++part) {
      if (parts[part] > 0) {
        chosen = part;
        share = rest / parts[part];
        rest -= parts[part];
      }
    }
    begin += chosen * width;
    count = count - (chosen * width) < width ? count - (chosen * width) : width;
  }
  return begin;
}

/// SplitMix64, for the further lots that a draw may need.
QUERIST_ANYWHERE inline std::uint64_t next_lot(std::uint64_t lot) {
  lot += 0x9E3779B97F4A7C15U;
  lot = (lot ^ (lot >> 30U)) * 0xBF58476D1CE4E5B9U;
  lot = (lot ^ (lot >> 27U)) * 0x94D049BB133111EBU;
  return lot ^ (lot >> 31U);
}

/// `most` is the largest logit. A token outside the nucleus is rejected, and the next draw is among likelier
/// tokens alone. Those hold the whole nucleus, so the result has exactly the nucleus's distribution.
template <typename Sums>
QUERIST_ANYWHERE Drawn draw_token(Sums& sums, const float* logits, int vocabulary, float most,
                                  DrawRule rule) {
  const float scale = rule.temperature > 0 ? 1 / std::fmax(rule.temperature, 1e-6F) : 1;
  const auto weight = [=](int token) { return Sums::exp((logits[token] - most) * scale); };
  const auto total_of = [&](const auto& own_weight) {
    return sum_of_parts(sums.parts(0, vocabulary, (vocabulary + kDrawParts - 1) / kDrawParts, own_weight));
  };
  // Of two tokens with equal logits, the earlier counts as likelier.
  const auto likelier_than = [=](int rival, float logit) {
    return [=](int token) {
      const float own = weight(token);
      const float if_equal = token < rival ? own : 0;
      const float unless_higher = logits[token] == logit ? if_equal : 0;
      return logits[token] > logit ? own : unless_higher;
    };
  };
  const auto share_of = [](std::uint64_t lot) { return static_cast<double>(lot >> 12U) * 0x1p-52; };

  const double total = total_of(weight);
  if (std::isnan(total)) {
    return {};
  }
  int token = 0;
  if (rule.temperature > 0) {
    token = token_at_share(sums, vocabulary, weight, share_of(rule.lot));
    while (rule.top_p < 1 && total_of(likelier_than(token, logits[token])) > rule.top_p * total) {
      rule.lot = next_lot(rule.lot);
      token = token_at_share(sums, vocabulary, likelier_than(token, logits[token]), share_of(rule.lot));
    }
  } else {
    token = token_at_share(sums, vocabulary, [=](int at) { return logits[at] == most ? 1.0F : 0.0F; }, 0);
  }
  return {.token = token,
          .log_probability = ((logits[token] - most) * scale) - std::log(static_cast<float>(total))};
}

}  // namespace querist::neural
