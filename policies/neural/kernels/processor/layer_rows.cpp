#include <algorithm>

#include "policies/neural/kernels/processor/rows.hpp"
#include "policies/neural/kernels/processor/vectors.hpp"

namespace querist::neural {
namespace {

template <typename Number>
const Number* from(const void* start, std::int64_t offset) {
  return static_cast<const Number*>(start) + offset;
}

template <typename Number>
Number* into(void* start, std::int64_t offset) {
  return static_cast<Number*>(start) + offset;
}

template <typename Number>
void layer_row(RmsNormJob job, std::int64_t row) {
  const std::int64_t start = row * job.width;
  const auto* values = from<Number>(job.input, start);
  if (job.residual != nullptr) {
    const auto* const residual = from<Number>(job.residual, start);
    auto* const sum = into<Number>(job.sum, start);
#pragma omp simd
    for (std::int64_t at = 0; at < job.width; ++at) {
      store(sum[at], widened(values[at]) + widened(residual[at]));
    }
    values = sum;
  }
  float squares = 0;
#pragma omp simd reduction(+ : squares)
  for (std::int64_t at = 0; at < job.width; ++at) {
    squares += widened(values[at]) * widened(values[at]);
  }
  const float scale = job.scales[row] =
      1 / std::sqrt((squares / static_cast<float>(job.width)) + job.epsilon);
  const auto* const weight = from<Number>(job.weight, 0);
  auto* const normed = into<Number>(job.normed, start);
#pragma omp simd
  for (std::int64_t at = 0; at < job.width; ++at) {
    store(normed[at], widened(values[at]) * scale * widened(weight[at]));
  }
}

template <typename Number>
void layer_row(RmsNormBackwardJob job, std::int64_t row) {
  const std::int64_t start = row * job.width;
  const auto* const values = from<Number>(job.sum, start);
  const auto* const slopes = from<Number>(job.normed_gradient, start);
  const auto* const weight = from<Number>(job.weight, 0);
  const float scale = job.scales[row];
  float along = 0;
#pragma omp simd reduction(+ : along)
  for (std::int64_t at = 0; at < job.width; ++at) {
    along += widened(slopes[at]) * widened(weight[at]) * (widened(values[at]) * scale);
  }
  const float mean = along / static_cast<float>(job.width);
  const auto write = [&](auto direct) {
    auto* const gradient = into<Number>(job.gradient, start);
#pragma omp simd
    for (std::int64_t at = 0; at < job.width; ++at) {
      const float through =
          (widened(slopes[at]) * widened(weight[at])) - (widened(values[at]) * scale * mean);
      store(gradient[at], direct(at) + (scale * through));
    }
  };
  if (job.sum_gradient == nullptr) {
    write([](std::int64_t) { return 0.0F; });
  } else {
    write([direct = from<Number>(job.sum_gradient, start)](std::int64_t at) { return widened(direct[at]); });
  }
}

template <typename Number>
void layer_row(SwigluJob job, std::int64_t row) {
  const auto* const gate_up = from<Number>(job.gate_up, row * 2 * job.width);
  auto* const out = into<Number>(job.out, row * job.width);
#pragma omp simd
  for (std::int64_t at = 0; at < job.width; ++at) {
    const float gate = widened(gate_up[at]);
    store(out[at], gate * sigmoid(gate) * widened(gate_up[job.width + at]));
  }
}

template <typename Number>
void layer_row(SwigluBackwardJob job, std::int64_t row) {
  const auto* const gate_up = from<Number>(job.gate_up, row * 2 * job.width);
  const auto* const slopes = from<Number>(job.out_gradient, row * job.width);
  auto* const gradient = into<Number>(job.gradient, row * 2 * job.width);
#pragma omp simd
  for (std::int64_t at = 0; at < job.width; ++at) {
    const float gate = widened(gate_up[at]);
    const float open = sigmoid(gate);
    const float slope = widened(slopes[at]) * open;
    store(gradient[at], slope * widened(gate_up[job.width + at]) * (1 + (gate * (1 - open))));
    store(gradient[job.width + at], slope * gate);
  }
}

template <typename Number>
void layer_row(RotaryJob job, std::int64_t row) {
  const std::int64_t half = job.half;
  const auto* const cosines = from<Number>(job.cosines, (row * 2 * half) + half);
  const auto* const sines = from<Number>(job.sines, (row * 2 * half) + half);
  const float way = job.is_backward ? -1 : 1;
  for (std::int64_t head = 0; head < job.heads; ++head) {
    const auto* const input = from<Number>(job.input, (row * job.stride) + (head * 2 * half));
    auto* const out = into<Number>(job.out, ((row * job.heads) + head) * 2 * half);
#pragma omp simd
    for (std::int64_t at = 0; at < half; ++at) {
      const float cosine = widened(cosines[at]);
      const float sine = way * widened(sines[at]);
      store(out[at], (widened(input[at]) * cosine) - (widened(input[half + at]) * sine));
      store(out[half + at], (widened(input[half + at]) * cosine) + (widened(input[at]) * sine));
    }
  }
}

template <typename Number>
void layer_row(RememberJob job, std::int64_t row) {
  auto* const slot = into<Number>(job.memory, job.slots[row] * 2 * job.width);
  std::copy_n(from<Number>(job.keys, row * job.key_stride), job.width, slot);
  std::copy_n(from<Number>(job.values, row * job.value_stride), job.width, slot + job.width);
}

template <typename Job>
void in_own_precision(const Job& job, std::int64_t row) {
  with_number(job.precision,
              [&]<typename Number>(Number) { vectorised([&](auto) { layer_row<Number>(job, row); }); });
}

}  // namespace

void compute_row(const RmsNormJob& job, std::int64_t row) { in_own_precision(job, row); }
void compute_row(const RmsNormBackwardJob& job, std::int64_t row) { in_own_precision(job, row); }
void compute_row(const SwigluJob& job, std::int64_t row) { in_own_precision(job, row); }
void compute_row(const SwigluBackwardJob& job, std::int64_t row) { in_own_precision(job, row); }
void compute_row(const RotaryJob& job, std::int64_t row) { in_own_precision(job, row); }
void compute_row(const RememberJob& job, std::int64_t row) { in_own_precision(job, row); }

}  // namespace querist::neural
