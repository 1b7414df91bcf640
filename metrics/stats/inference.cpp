#include "metrics/stats/inference.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace querist {
namespace {

std::vector<std::size_t> ascending(std::span<const double> values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t at) { return values[at]; });
  return order;
}

}  // namespace

double t_quantile(double df, double probability) {
  return boost::math::quantile(boost::math::students_t(df), probability);
}

Inference t_inference(double estimate, double se, double df) {
  const double reach = t_quantile(df, 1 - (kAlpha / 2)) * se;
  return {.low = estimate - reach,
          .high = estimate + reach,
          .p = 2 * boost::math::cdf(boost::math::students_t(df), -std::abs(estimate) / se)};
}

double sign_test(std::size_t above, std::size_t below) {
  if (above == below) {
    return 1;
  }
  const auto [fewer, more] = std::minmax(above, below);
  return std::min(1.0,
                  2 * boost::math::ibeta(static_cast<double>(more), static_cast<double>(fewer + 1), 0.5));
}

VarianceTerm combined(std::span<const VarianceTerm> terms) {
  double total = 0;
  double unsteadiness = 0;
  for (const VarianceTerm& term : terms) {
    total += term.variance;
    unsteadiness += term.variance * term.variance / term.df;
  }
  return {.variance = total, .df = unsteadiness > 0 ? total * total / unsteadiness : 1};
}

std::vector<double> holm(std::span<const double> p_values) {
  std::vector<double> adjusted(p_values.size());
  double highest = 0;
  for (std::size_t left = p_values.size(); const std::size_t at : ascending(p_values)) {
    highest = std::max(highest, static_cast<double>(left--) * p_values[at]);
    adjusted[at] = std::min(highest, 1.0);
  }
  return adjusted;
}

std::vector<double> benjamini_hochberg(std::span<const double> p_values) {
  const std::vector<std::size_t> order = ascending(p_values);
  std::vector<double> adjusted(order.size());
  double lowest = 1;
  for (std::size_t rank = order.size(); rank > 0; --rank) {
    lowest = std::min(
        lowest, p_values[order[rank - 1]] * static_cast<double>(order.size()) / static_cast<double>(rank));
    adjusted[order[rank - 1]] = lowest;
  }
  return adjusted;
}

}  // namespace querist
