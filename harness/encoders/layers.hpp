#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/encoders/multiply.hpp"
#include "harness/encoders/weights.hpp"

// The simple parts of a transformer. Every sum in them has one fixed order.
namespace querist::encoders {

/// Both models give each token this many numbers.
constexpr std::size_t kHidden = 384;

float dot_product(std::span<const float> first, std::span<const float> second);

/// Replaces the first `count` numbers by the softmax of `scale` times them. The row must have room up to
/// the next multiple of four, which is overwritten.
void softmax(float* row, std::size_t count, float scale);

/// Multiplies by a matrix of weights, and adds a bias.
class Linear {
 public:
  Linear(const Weights& weights, const std::string& name, std::size_t inputs, std::size_t outputs);

  /// Applies the layer to `rows` rows. Each row of `out` must have room for whole panels (see kPanel).
  void apply(ConstRows in, std::size_t rows, Rows out, Epilogue finish = Epilogue::kStore) const;

 private:
  std::size_t inputs_;
  PackedMatrix weight_;
  std::vector<float> bias_;
};

/// Brings each row to mean 0 and variance 1, and then scales and shifts each column.
class LayerNorm {
 public:
  /// `weights` must outlive this object, which reads from it on every call.
  LayerNorm(const Weights& weights, const std::string& name, float epsilon);

  void apply(Matrix& states) const;

 private:
  std::span<const float> scale_;
  std::span<const float> shift_;
  float epsilon_;
};

}  // namespace querist::encoders
