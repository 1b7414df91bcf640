#pragma once

#include <cstdint>

#include "policies/neural/kernels/drawing.hpp"
#include "policies/neural/kernels/formulas.hpp"

// What each kernel reads and writes, as plain pointers to dense rows. A `void*` holds numbers of the job's
// precision. All arithmetic has at least 32 bits, and none depends on the order in which blocks run.
namespace querist::neural {

enum class Precision : std::uint8_t { kFloat, kBfloat16 };

/// Folds one tile of the vocabulary into each row's running softmax. The softmax covers every token except
/// the row's own, which is the one being scored.
struct FoldTileJob {
  static constexpr std::int64_t kMostWidth = 8192;

  Precision precision;
  std::int64_t rows;
  std::int64_t width;
  std::int64_t first_token;
  /// One over the temperature.
  float scale;
  const std::int64_t* tokens;
  /// The tile's logits, as [rows, width]. They may be overwritten.
  float* logits;
  /// For each row: its own token's logit, the largest other logit so far, and the sum of the other tokens'
  /// weights.
  float* picked;
  float* most;
  float* total;
  /// Receives exp(logit - most), and 0 for the row's own token. It may point to `logits`, and may be null if
  /// `sums` is null.
  void* weights;
  /// [rows, hidden]: earlier tiles' weighted embeddings, which shrink when `most` grows. May be null.
  float* sums;
  std::int64_t hidden;
};

struct AdvantageJob {
  std::int64_t count;
  const double* signals;
  const AdvantageInputs* credits;
  AdvantageOptions weighing;
  float* advantages;

  QUERIST_ANYWHERE void operator()(std::int64_t at) const {
    advantages[at] = static_cast<float>(advantage_of(signals, credits[at], weighing));
  }
};

struct PolicyLossJob {
  std::int64_t count;
  const float* log_probabilities;
  /// For each token, its sequence's index in `advantages`. A negative index masks the token, whose other
  /// inputs are then not read.
  const std::int64_t* sequences;
  const float* advantages;
  /// Each token's log-probability before the batch's first update, and under the frozen model. Either may be
  /// null.
  const float* sampled;
  const float* anchor;
  float clip;
  float kl_weight;
  float* losses;
  float* divergences;
  float* slopes;
  /// What each token's loss is multiplied by. It may be null.
  const float* weights = nullptr;
  /// Each token's log-probability as the sampler computed it, for `importance`. It may be null.
  const float* drawn = nullptr;
  float importance_cap = 0;

  QUERIST_ANYWHERE void operator()(std::int64_t at) const {
    Term policy;
    Term divergence;
    float weight = 1;
    if (sequences[at] >= 0) {
      weight = weights == nullptr ? 1 : weights[at];
      const float own = log_probabilities[at];
      const float advantage = advantages[sequences[at]];
      policy =
          sampled == nullptr ? plain_term(advantage, own) : ratio_term(advantage, own - sampled[at], clip);
      if (drawn != nullptr) {
        const float factor = importance(sampled == nullptr ? own : sampled[at], drawn[at], importance_cap);
        policy = {.value = factor * policy.value, .slope = factor * policy.slope};
      }
      divergence = anchor == nullptr ? Term{} : divergence_term(anchor[at], own);
    }
    losses[at] = weight * (policy.value + (kl_weight * divergence.value));
    divergences[at] = divergence.value;
    slopes[at] = weight * (policy.slope + (kl_weight * divergence.slope));
  }
};

struct RmsNormJob {
  Precision precision;
  std::int64_t rows;
  std::int64_t width;
  float epsilon;
  const void* input;
  const void* weight;
  /// If `residual` and `sum` are not null, `sum` receives input + residual, and that sum is normalised.
  const void* residual;
  void* sum;
  void* normed;
  /// Receives, for each row, one over its root mean square.
  float* scales;
};

struct RmsNormBackwardJob {
  Precision precision;
  std::int64_t rows;
  std::int64_t width;
  /// The rows that the forward pass normalised.
  const void* sum;
  const void* weight;
  const float* scales;
  const void* normed_gradient;
  /// The gradient that reaches `sum` directly, along the residual path. May be null.
  const void* sum_gradient;
  void* gradient;
};

/// A row of `gate_up` has `width` gates, and then as many values.
struct SwigluJob {
  Precision precision;
  std::int64_t rows;
  std::int64_t width;
  const void* gate_up;
  void* out;
};

struct SwigluBackwardJob {
  Precision precision;
  std::int64_t rows;
  std::int64_t width;
  const void* gate_up;
  const void* out_gradient;
  void* gradient;
};

/// The rotary embedding: rotates the pair of numbers i and i + half of each head. With `is_backward` it
/// rotates the other way, which gives the gradient.
struct RotaryJob {
  Precision precision;
  std::int64_t rows;
  std::int64_t heads;
  std::int64_t half;
  const void* input;
  /// The distance, in numbers, from one row of the input to the next.
  std::int64_t stride;
  /// Both tables are [rows, 2 x half]. Only the second half of a row is read.
  const void* cosines;
  const void* sines;
  bool is_backward;
  void* out;
};

/// Writes each row's key and value to its slot of the key-value cache.
struct RememberJob {
  Precision precision;
  std::int64_t rows;
  /// The numbers in a row's keys, and in its values.
  std::int64_t width;
  const void* keys;
  const void* values;
  /// The distances, in numbers, from one row's keys to the next row's, and likewise for the values.
  std::int64_t key_stride;
  std::int64_t value_stride;
  const std::int64_t* slots;
  /// [slots, 2 x width], with the keys before the values.
  void* memory;
};

/// The heads of an attention layer, and how a query and a key make a score.
struct Heads {
  std::int64_t key_heads;
  /// The number of query heads that share a key head.
  std::int64_t group;
  std::int64_t size;
  /// A score is multiplied by `scale`, and then softly capped unless `cap` is 0.
  float scale;
  float cap;
};

/// Attention for one new token of each sequence. It reads the key-value cache where it lies.
struct AttendJob {
  /// A sequence's keys are cut into parts of this many, which blocks take apart.
  static constexpr std::int64_t kPartKeys = 256;
  static constexpr std::int64_t kMostSize = 256;

  Precision precision;
  std::int64_t rows;
  Heads heads;
  /// [rows, query heads, size], as `out` is.
  const void* queries;
  /// [slots, 2 x key heads, size], with the keys before the values.
  const void* memory;
  /// Row i attends to `slots` from `starts[i]` up to `starts[i + 1]`, of which there is at least one.
  const std::int32_t* slots;
  const std::int32_t* starts;
  /// The number of parts of the longest sequence.
  std::int64_t parts;
  /// Scratch memory of [rows, query heads, parts, size + 2].
  float* partials;
  void* out;
};

/// Draws one token from each row of logits.
struct DrawJob {
  std::int64_t rows;
  std::int64_t vocabulary;
  const float* logits;
  const DrawRule* rules;
  Drawn* drawn;
};

/// The stretch of a parameter tensor that one block of threads takes, with its gradient and AdamW's moments.
struct Piece {
  static constexpr std::int64_t kMostSize = 16384;

  std::int64_t size;
  const float* gradient;
  float* parameter;
  float* mean;
  float* square;
};

struct GradientSquaresJob {
  std::int64_t count;
  const Piece* pieces;
  /// Receives each piece's sum of squared gradients.
  float* sums;
};

struct AdamwJob {
  std::int64_t count;
  const Piece* pieces;
  /// `cut` multiplies the gradient, to clip it. `kept` multiplies the parameter, to apply weight decay.
  float cut;
  float kept;
  /// At update t, `rate` is the learning rate / (1 - beta1^t), and `root` is sqrt(1 - beta2^t).
  float rate;
  float root;
  /// How far each moment moves toward the gradient: 1 - beta1, and 1 - beta2.
  float mean_step;
  float square_step;
  float epsilon;
};

/// A cudaStream_t.
using Stream = void*;

// Each `launch` queues its job's kernel, and throws if CUDA refuses it.
void launch(const FoldTileJob& job, Stream stream);
void launch(const AdvantageJob& job, Stream stream);
void launch(const PolicyLossJob& job, Stream stream);
void launch(const RmsNormJob& job, Stream stream);
void launch(const RmsNormBackwardJob& job, Stream stream);
void launch(const SwigluJob& job, Stream stream);
void launch(const SwigluBackwardJob& job, Stream stream);
void launch(const RotaryJob& job, Stream stream);
void launch(const RememberJob& job, Stream stream);
void launch(const AttendJob& job, Stream stream);
void launch(const DrawJob& job, Stream stream);
void launch(const GradientSquaresJob& job, Stream stream);
void launch(const AdamwJob& job, Stream stream);

}  // namespace querist::neural
