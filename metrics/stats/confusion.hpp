#pragma once

#include <array>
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
double positive_recall(std::span<const double> cells);
double positive_f1(std::span<const double> cells);

/// A macro score is the mean of the positive class's score and the negative class's.
double macro_precision(std::span<const double> cells);
double macro_recall(std::span<const double> cells);
double macro_f1(std::span<const double> cells);

/// One class's score as a ratio: the weight of each cell in its numerator and in its denominator.
struct CellRatio {
  std::array<double, kConfusionCells> numerator;
  std::array<double, kConfusionCells> denominator;
};

// Each array has the positive class's ratio, and then the negative class's. A macro score is their mean.
constexpr std::array<CellRatio, 2> kPrecisions{{{{1, 0, 0, 0}, {1, 1, 0, 0}}, {{0, 0, 0, 1}, {0, 0, 1, 1}}}};
constexpr std::array<CellRatio, 2> kRecalls{{{{1, 0, 0, 0}, {1, 0, 1, 0}}, {{0, 0, 0, 1}, {0, 1, 0, 1}}}};
constexpr std::array<CellRatio, 2> kF1s{{{{2, 0, 0, 0}, {2, 1, 1, 0}}, {{0, 0, 0, 2}, {0, 1, 1, 2}}}};

}  // namespace querist
