#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

// What a regression is made of.
namespace querist {

/// The data cannot support what was asked. The message names the column and the cause.
struct Unidentified : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Stored column by column.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<double> values = std::vector<double>(rows * columns);

  [[nodiscard]] std::span<double> column(std::size_t at) {
    return std::span(values).subspan(at * rows, rows);
  }
  [[nodiscard]] std::span<const double> column(std::size_t at) const {
    return std::span(values).subspan(at * rows, rows);
  }
};

/// For each row, a code below `levels`. Every code occurs.
struct Factor {
  std::string name;
  std::vector<std::uint32_t> codes;
  std::size_t levels = 0;
};

/// A level for each pair of levels that occurs.
Factor crossed(const Factor& first, const Factor& second);
/// Whether each level of `inner` lies within one level of `outer`.
bool is_nested(const Factor& inner, const Factor& outer);
std::vector<double> level_counts(const Factor& factor);

/// Leaves the residuals from a regression on the effects' dummies, which are never formed.
void absorb(std::span<const Factor> effects, std::span<double> column);

}  // namespace querist
