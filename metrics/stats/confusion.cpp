#include "metrics/stats/confusion.hpp"

#include <array>

namespace querist {
namespace {

double share(double hits, double misses) { return hits == 0 ? 0 : hits / (hits + misses); }

double over_both_classes(std::span<const double> cells, double (*score)(std::span<const double>)) {
  const std::array negative{cells[3], cells[2], cells[1], cells[0]};
  return (score(cells) + score(negative)) / 2;
}

}  // namespace

double positive_precision(std::span<const double> cells) { return share(cells[0], cells[1]); }

double positive_recall(std::span<const double> cells) { return share(cells[0], cells[2]); }
double positive_f1(std::span<const double> cells) { return share(2 * cells[0], cells[1] + cells[2]); }

double macro_precision(std::span<const double> cells) { return over_both_classes(cells, positive_precision); }
double macro_recall(std::span<const double> cells) { return over_both_classes(cells, positive_recall); }
double macro_f1(std::span<const double> cells) { return over_both_classes(cells, positive_f1); }

}  // namespace querist
