#include <algorithm>
#include <array>

#include "policies/neural/kernels/processor/rows.hpp"
#include "policies/neural/kernels/processor/vectors.hpp"

namespace querist::neural {
namespace {

class VectorSums {
 public:
  static float exp(float power) { return small_exp(power); }

  template <typename Weight>
  const float* parts(int begin, int end, int width, Weight weight) {
    for (float& sum : sums_) {
      const int stop = std::min(begin + width, end);
      float own = 0;
#pragma omp simd reduction(+ : own)
      for (int token = begin; token < stop; ++token) {
        own += weight(token);
      }
      sum = own;
      begin = stop;
    }
    return sums_.data();
  }

 private:
  std::array<float, kDrawParts> sums_{};
};

Drawn draw_row(const float* logits, int vocabulary, DrawRule rule) {
  float most = -INFINITY;
#pragma omp simd reduction(max : most)
  for (int token = 0; token < vocabulary; ++token) {
    most = logits[token] > most ? logits[token] : most;
  }
  VectorSums sums;
  return draw_token(sums, logits, vocabulary, most, rule);
}

}  // namespace

void compute_row(const DrawJob& job, std::int64_t row) {
  vectorised([&](auto) {
    job.drawn[row] =
        draw_row(job.logits + (row * job.vocabulary), static_cast<int>(job.vocabulary), job.rules[row]);
  });
}

}  // namespace querist::neural
