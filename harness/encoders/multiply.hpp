#pragma once

#include <cstdint>

#include "harness/encoders/matrix.hpp"

// The matrix product, in which the models spend nearly all their time.
namespace querist::encoders {

/// A product is computed in panels of this many columns.
constexpr std::size_t kPanel = 16;

constexpr std::size_t round_up_to_panel(std::size_t columns) {
  return (columns + kPanel - 1) / kPanel * kPanel;
}

/// A view of the right-hand matrix of a product, as panels that start `panel_stride` numbers apart.
struct Panels {
  ConstRows first;
  std::size_t panel_stride;

  /// The panel that starts at that column.
  [[nodiscard]] ConstRows at(std::size_t column) const {
    return first.from(0, column / kPanel * panel_stride);
  }
  [[nodiscard]] Panels from(std::size_t row, std::size_t column) const {
    return {at(column).from(row), panel_stride};
  }
};

/// A right-hand matrix whose panels each lie in one piece of memory, which is the quickest to read.
class PackedMatrix {
 public:
  PackedMatrix(std::size_t depth, std::size_t columns)
      : depth_(depth), panels_(round_up_to_panel(columns) / kPanel, depth * kPanel) {}

  /// Copies `count` rows of `source` into the columns from `first` on. `first` must be a multiple of kPanel.
  /// The rest of the last panel becomes zero.
  void set_columns(std::size_t first, ConstRows source, std::size_t count);
  [[nodiscard]] Panels panels() const { return {{panels_.read().data, kPanel}, depth_ * kPanel}; }

 private:
  std::size_t depth_;
  Matrix panels_;
};

/// What becomes of each sum: it is stored, its GELU is stored, or it is added to what is there.
enum class Epilogue : std::uint8_t { kStore, kGelu, kAdd };

/// Describes out = finish(bias + left * right). Each sum starts from its bias, and takes its terms in order
/// with one fused multiply-add each. So its bits depend on nothing but its own row and column.
struct Product {
  ConstRows left;
  Panels right;
  Rows out;
  std::size_t rows;
  std::size_t depth;
  /// The number of columns of `right` and `out`, which must be a multiple of kPanel.
  std::size_t columns;
  /// One number for each column, or null for zeros.
  const float* bias = nullptr;
  Epilogue finish = Epilogue::kStore;
};

/// Computes the product with the quickest of the three versions below that the processor can run.
void multiply(const Product& product);

void multiply_portable(const Product& product);
void multiply_avx2(const Product& product);
void multiply_avx512(const Product& product);
bool has_avx2_and_fma();
bool has_avx512();

}  // namespace querist::encoders
