#include "metrics/stats/agreement.hpp"

#include <cmath>

namespace querist {

double cohens_kappa(std::span<const double> cells) {
  const double both = cells[0];
  const double only_first = cells[1];
  const double only_second = cells[2];
  const double neither = cells[3];
  const double by_chance =
      ((both + only_first) * (only_first + neither)) + ((both + only_second) * (only_second + neither));
  return by_chance == 0 ? 0 : 2 * ((both * neither) - (only_first * only_second)) / by_chance;
}

std::optional<double> kendalls_tau(std::span<const double> first, std::span<const double> second) {
  const auto sign = [](double difference) {
    return (difference > 0 ? 1.0 : 0.0) - (difference < 0 ? 1.0 : 0.0);
  };
  double concordance = 0;
  double untied_first = 0;
  double untied_second = 0;
  for (std::size_t later = 1; later < first.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const double in_first = sign(first[later] - first[earlier]);
      const double in_second = sign(second[later] - second[earlier]);
      concordance += in_first * in_second;
      untied_first += std::abs(in_first);
      untied_second += std::abs(in_second);
    }
  }
  const double pairs = std::sqrt(untied_first * untied_second);
  return pairs == 0 ? std::nullopt : std::optional(concordance / pairs);
}

}  // namespace querist
