#include "harness/encoders/layers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "harness/encoders/elementary.hpp"

namespace querist::encoders {
namespace {

float sum_of_lanes(Float4 lanes) { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]); }

Float4 larger_lanes(Float4 first, Float4 second) { return first > second ? first : second; }

}  // namespace

float dot_product(std::span<const float> first, std::span<const float> second) {
  Float4 even{};
  Float4 odd{};
  std::size_t at = 0;
  for (; at + 8 <= first.size(); at += 8) {
    even += load4(&first[at]) * load4(&second[at]);
    odd += load4(&first[at + 4]) * load4(&second[at + 4]);
  }
  float sum = sum_of_lanes(even + odd);
  for (; at < first.size(); ++at) {
    sum += first[at] * second[at];
  }
  return sum;
}

void softmax(float* row, std::size_t count, float scale) {
  // A weight of 2^-60 is lost in any sum, and keeps its products clear of the slow subnormal numbers.
  constexpr float kLeastExponent = -60;
  constexpr float kPadding = -std::numeric_limits<float>::infinity();
  const std::size_t padded = (count + 3) / 4 * 4;
  std::fill(row + count, row + padded, kPadding);
  Float4 tops = load4(row);
  for (std::size_t at = 4; at < padded; at += 4) {
    tops = larger_lanes(tops, load4(row + at));
  }
  const float top = std::max({tops[0], tops[1], tops[2], tops[3]});
  const float factor = scale * std::numbers::log2e_v<float>;
  Float4 sums{};
  for (std::size_t at = 0; at < padded; at += 4) {
    Float4 weights = larger_lanes((load4(row + at) - top) * factor, Float4{} + kLeastExponent);
    apply_exp2(weights);
    store4(row + at, weights);
    sums += weights;
  }
  const float share = 1 / sum_of_lanes(sums);
  for (std::size_t at = 0; at < padded; at += 4) {
    store4(row + at, load4(row + at) * share);
  }
}

Linear::Linear(const Weights& weights, const std::string& name, std::size_t inputs, std::size_t outputs)
    : inputs_(inputs), weight_(inputs, outputs), bias_(round_up_to_panel(outputs)) {
  weight_.set_columns(0, {weights.tensor(name + ".weight", outputs * inputs).data(), inputs}, outputs);
  std::ranges::copy(weights.tensor(name + ".bias", outputs), bias_.begin());
}

void Linear::apply(ConstRows in, std::size_t rows, Rows out, Epilogue finish) const {
  multiply({.left = in,
            .right = weight_.panels(),
            .out = out,
            .rows = rows,
            .depth = inputs_,
            .columns = bias_.size(),
            .bias = bias_.data(),
            .finish = finish});
}

LayerNorm::LayerNorm(const Weights& weights, const std::string& name, float epsilon)
    : scale_(weights.tensor(name + ".weight", kHidden)),
      shift_(weights.tensor(name + ".bias", kHidden)),
      epsilon_(epsilon) {}

void LayerNorm::apply(Matrix& states) const {
  for (std::size_t token = 0; token < states.rows(); ++token) {
    const std::span<float> row = states.row(token);
    Float4 sums{};
    for (std::size_t at = 0; at < kHidden; at += 8) {
      sums += load4(&row[at]) + load4(&row[at + 4]);
    }
    const float mean = sum_of_lanes(sums) / kHidden;
    for (std::size_t at = 0; at < kHidden; at += 4) {
      store4(&row[at], load4(&row[at]) - mean);
    }
    // IEEE 754 fixes every bit of a square root and of a quotient.
    const float factor = 1 / std::sqrt((dot_product(row, row) / kHidden) + epsilon_);
    for (std::size_t at = 0; at < kHidden; at += 4) {
      store4(&row[at], (load4(&row[at]) * factor * load4(&scale_[at])) + load4(&shift_[at]));
    }
  }
}

}  // namespace querist::encoders
