#include "policies/neural/kernels/fold_row.hpp"

#include <bit>
#include <initializer_list>
#include <numbers>

namespace querist::neural {
namespace {

/// Returns exp(power), for powers up to 0, in a form that compilers vectorise. A negligible result is 0,
/// because subnormal numbers would slow the product that follows.
[[gnu::always_inline]] inline float small_exp(float power) {
  constexpr float kNegligible = -60;
  // Adding this leaves the nearest whole number in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  // ln 2 in two parts, of which the first multiplies exactly.
  constexpr float kCoarse = 355.0F / 512;
  constexpr auto kFine = static_cast<float>(std::numbers::ln2 - kCoarse);
  const float shifted = (power * std::numbers::log2e_v<float>)+kRounder;
  const float twos = shifted - kRounder;
  const float rest = (power - (twos * kCoarse)) - (twos * kFine);
  float series = 1.0F / 5040;
#pragma GCC unroll 7
  for (const float coefficient : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = (series * rest) + coefficient;
  }
  const auto scale = std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127U) << 23U);
  return power < kNegligible ? 0 : series * scale;
}

#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
void fold_vectorised(FoldTileJob job, std::int64_t row) {
  float* const logits = job.logits + (row * job.width);
  if (const std::int64_t own = job.tokens[row] - job.first_token; own >= 0 && own < job.width) {
    job.picked[row] = logits[own] * job.scale;
    logits[own] = -INFINITY;
  }
  float most = job.most[row];
#pragma omp simd reduction(max : most)
  for (std::int64_t at = 0; at < job.width; ++at) {
    const float logit = logits[at] * job.scale;
    most = logit > most ? logit : most;
  }
  float total = 0;
#pragma omp simd reduction(+ : total)
  for (std::int64_t at = 0; at < job.width; ++at) {
    logits[at] = small_exp((logits[at] * job.scale) - most);
    total += logits[at];
  }
  const float shrink = small_exp(job.most[row] - most);
  if (job.sums != nullptr && most > job.most[row]) {
    float* const sums = job.sums + (row * job.hidden);
#pragma omp simd
    for (std::int64_t at = 0; at < job.hidden; ++at) {
      sums[at] *= shrink;
    }
  }
  job.most[row] = most;
  job.total[row] = (job.total[row] * shrink) + total;
}

}  // namespace

void fold_row(const FoldTileJob& job, std::int64_t row) { fold_vectorised(job, row); }

}  // namespace querist::neural
