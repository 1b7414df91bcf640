#include "policies/neural/kernels/processor/rows.hpp"
#include "policies/neural/kernels/processor/vectors.hpp"

namespace querist::neural {
namespace {

void fold_row(FoldTileJob job, std::int64_t row) {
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

void compute_row(const FoldTileJob& job, std::int64_t row) {
  vectorised([&](auto) { fold_row(job, row); });
}

}  // namespace querist::neural
