#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>

namespace querist::encoders {

/// A view of rows whose starts lie `stride` numbers apart.
template <typename Number>
struct RowsOf {
  Number* data;
  std::size_t stride;

  Number* operator[](std::size_t row) const { return data + (row * stride); }
  /// Returns the view that starts at this row and column.
  [[nodiscard]] RowsOf from(std::size_t row, std::size_t column = 0) const {
    return {(*this)[row] + column, stride};
  }
};

using Rows = RowsOf<float>;
using ConstRows = RowsOf<const float>;

/// A matrix stored by rows, aligned to a cache line. Its numbers are not initialised, so memory that is never
/// written costs nothing.
class Matrix {
 public:
  Matrix(std::size_t rows, std::size_t columns)
      : rows_(rows),
        columns_(columns),
        data_(static_cast<float*>(operator new(sizeof(float) * rows * columns, kAlignment))) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::span<float> row(std::size_t at) { return {write()[at], columns_}; }
  [[nodiscard]] std::span<const float> row(std::size_t at) const { return {read()[at], columns_}; }
  [[nodiscard]] ConstRows read() const { return {data_.get(), columns_}; }
  [[nodiscard]] Rows write() { return {data_.get(), columns_}; }

 private:
  static constexpr std::align_val_t kAlignment{64};

  struct Release {
    void operator()(float* data) const { operator delete(data, kAlignment); }
  };

  std::size_t rows_;
  std::size_t columns_;
  std::unique_ptr<float, Release> data_;
};

}  // namespace querist::encoders
