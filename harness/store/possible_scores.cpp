#include "harness/store/possible_scores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/core/metric.hpp"

namespace querist {
namespace {

/// No count of words or nats comes near it, and sums of squares of it stay finite.
constexpr double kLargestScore = 1e12;
constexpr double kRounding = 1e-9;

bool is_possible(const std::string& metric, double value) {
  const MetricTraits traits = traits_of(metric);
  return std::abs(value) <= kLargestScore && value >= traits.least - kRounding &&
         value <= traits.most + kRounding;
}

bool are_possible(const std::string& metric, const std::vector<double>& counts) {
  if (!std::ranges::all_of(counts, [](double count) { return count >= 0 && count <= kLargestScore; })) {
    return false;
  }
  if (!find_pooled_metric(metric)->ratios.empty()) {
    return std::accumulate(counts.begin(), counts.end(), 0.0) == 1;
  }
  // BLEU's are two lengths, the matches of each order, and then the n-grams of each order.
  const auto orders = std::span(counts).subspan(2);
  return std::ranges::equal(orders.first(orders.size() / 2), orders.last(orders.size() / 2),
                            std::less_equal{});
}

}  // namespace

std::string impossible_score_in(const Episode& episode, const std::string& headline) {
  const auto& values = episode.scores.values;
  if (episode.status == Status::kMissing) {
    return episode.scores == Scores{} ? "" : "it is missing, and yet has scores";
  }
  if (!values.contains(headline)) {
    return fmt::format("it has no score for {}", headline);
  }
  if (episode.status == Status::kPolicyError && values.at(headline) != 0) {
    return fmt::format("it failed, and yet its {} is {}", headline, values.at(headline));
  }
  for (const auto& [metric, value] : values) {
    if (!is_possible(metric, value)) {
      return fmt::format("{} cannot be {}", metric, value);
    }
  }
  for (const auto& [metric, counts] : episode.scores.statistics) {
    if (!are_possible(metric, counts)) {
      return fmt::format("no answer gives these statistics for {}", metric);
    }
  }
  return "";
}

}  // namespace querist
