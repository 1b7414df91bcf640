#pragma once

#include <cstddef>
#include <span>
#include <vector>

// Scores of a yes/no decision, from summed counts. A score with an empty denominator is 0.
namespace querist {

constexpr std::size_t kConfusionCells = 4;

/// One decision as counts: true positive, false positive, false negative, true negative.
inline std::vector<double> confusion(bool predicted, bool actual) {
  std::vector<double> cells(kConfusionCells);
  cells[(predicted ? 0U : 2U) + (actual ? 0U : 1U)] = 1;
  return cells;
}

double positive_precision(std::span<const double> cells);
double positive_f1(std::span<const double> cells);

/// The means over both classes.
double macro_precision(std::span<const double> cells);
double macro_recall(std::span<const double> cells);
double macro_f1(std::span<const double> cells);

}  // namespace querist
