#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

// Products of matrices that fit the processor's first cache, where a library call would cost more than the
// arithmetic.
namespace querist::neural {

/// A matrix that lies elsewhere.
struct MatrixView {
  const float* numbers;
  std::int64_t row_step;
  std::int64_t column_step;

  [[nodiscard]] MatrixView transposed() const { return {numbers, column_step, row_step}; }
};

/// A dense matrix that starts as zeros. Both sides are padded to a multiple of 16.
class SmallMatrix {
 public:
  SmallMatrix(std::int64_t rows, std::int64_t columns)
      : columns_(padded(columns)), lines_(static_cast<std::size_t>(padded(rows) * columns_ / kLine)) {}

  [[nodiscard]] std::int64_t columns() const { return columns_; }
  [[nodiscard]] float* row(std::int64_t number) {
    return reinterpret_cast<float*>(lines_.data()) + (number * columns_);
  }
  [[nodiscard]] MatrixView view() { return {row(0), columns_, 1}; }
  void clear() { std::ranges::fill(lines_, Line{}); }

 private:
  static constexpr std::int64_t kLine = 16;
  struct alignas(64) Line {
    std::array<float, kLine> numbers;
  };

  static std::int64_t padded(std::int64_t count) { return (count + kLine - 1) / kLine * kLine; }

  std::int64_t columns_;
  std::vector<Line> lines_;
};

/// Adds `left` times `right` to `out`, which is dense and has as many `columns` as `right`. Both counts of
/// `out` are rounded up, so it must be padded as a SmallMatrix is. Each sum runs over `inner` in order.
template <int kLanes>
void add_product(float* out, std::int64_t rows, std::int64_t columns, MatrixView left, const float* right,
                 std::int64_t inner) {
  // With fewer sums in flight, each addition would wait for the one before it.
  constexpr std::int64_t kRows = 8;
  using Vector [[gnu::vector_size(sizeof(float) * kLanes)]] = float;
  struct Sum {
    Vector value;
  };
  for (std::int64_t row = 0; row < rows; row += kRows) {
    for (std::int64_t column = 0; column < columns; column += kLanes) {
      float* const corner = out + (row * columns) + column;
      std::array<Sum, kRows> held;
      Sum* const sums = held.data();
#pragma GCC unroll 8
      for (std::int64_t at = 0; at < kRows; ++at) {
        std::memcpy(&sums[at].value, corner + (at * columns), sizeof(Vector));
      }
      for (std::int64_t step = 0; step < inner; ++step) {
        Vector factors;
        std::memcpy(&factors, right + (step * columns) + column, sizeof(Vector));
        const float* const numbers = left.numbers + (row * left.row_step) + (step * left.column_step);
#pragma GCC unroll 8
        for (std::int64_t at = 0; at < kRows; ++at) {
          sums[at].value += numbers[at * left.row_step] * factors;
        }
      }
#pragma GCC unroll 8
      for (std::int64_t at = 0; at < kRows; ++at) {
        std::memcpy(corner + (at * columns), &sums[at].value, sizeof(Vector));
      }
    }
  }
}

}  // namespace querist::neural
