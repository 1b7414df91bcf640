#include "metrics/stats/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "metrics/stats/bootstrap.hpp"

namespace querist {
namespace {

/// Returns NaN where there is no tau.
double tau_of_sums(std::span<const double> sums) {
  // Equal totals of different scores may differ in their last bits, and must still tie.
  std::vector<double> rounded(sums.size());
  std::ranges::transform(sums, rounded.begin(), [](double sum) { return std::round(sum * 1e8); });
  const std::span<const double> totals = rounded;
  return kendalls_tau(totals.first(totals.size() / 2), totals.subspan(totals.size() / 2))
      .value_or(std::numeric_limits<double>::quiet_NaN());
}

/// The middle 95% of the resamples. One in which all items tie has no tau, and counts against both ends.
std::array<double, 2> percentiles_of_tau(std::span<const ClusterSum> clusters) {
  std::vector<double> draws = bootstrap_values(clusters, tau_of_sums);
  const std::size_t outside = draws.size() / 40;
  const std::size_t undefined = std::erase_if(draws, [](double tau) { return std::isnan(tau); });
  if (undefined > outside) {
    return {-1, 1};
  }
  std::ranges::sort(draws);
  return {draws[outside - undefined], draws[draws.size() - 1 - (outside - undefined)]};
}

/// The sign of one statistic's mean lead over another's, or 0 where the lead's 95% interval includes 0.
int clear_lead(std::span<const ClusterSum> clusters, std::size_t ours, std::size_t theirs) {
  std::vector<ClusterSum> leads;
  std::ranges::transform(clusters, std::back_inserter(leads), [&](const ClusterSum& cluster) {
    return ClusterSum{.count = cluster.count, .sums = {cluster.sums[ours] - cluster.sums[theirs]}};
  });
  const Uncertainty lead = clustered_mean(leads).uncertainty.value_or(Uncertainty{});
  return (lead.low > 0 ? 1 : 0) - (lead.high < 0 ? 1 : 0);
}

/// The share of the pairs of items that both settings order clearly: alike for a `concordance` of 1, and in
/// opposite ways for -1.
double share_clearly_ordered(std::span<const ClusterSum> clusters, int concordance) {
  const std::size_t items = clusters.front().sums.size() / 2;
  double pairs = 0;
  double found = 0;
  for (std::size_t later = 1; later < items; ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const int product =
          clear_lead(clusters, earlier, later) * clear_lead(clusters, items + earlier, items + later);
      pairs += 1;
      found += product == concordance ? 1 : 0;
    }
  }
  return found / pairs;
}

}  // namespace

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

std::optional<TauEstimate> bootstrap_tau(std::span<const ClusterSum> clusters) {
  constexpr std::size_t kLeastClusters = 10;
  TauEstimate estimate{.value = tau_of_sums(total_of(clusters).sums)};
  if (std::isnan(estimate.value)) {
    return std::nullopt;
  }
  if (clusters.size() >= kLeastClusters) {
    // Noise pulls tau toward 0, and resampling adds more. So the percentile at the end that is further from 0
    // falls far short, and that end goes as far as the clearly ordered pairs allow.
    const auto [low, high] = percentiles_of_tau(clusters);
    estimate.interval = estimate.value >= 0
                            ? std::array{std::min(low, estimate.value),
                                         std::max(high, 1 - (2 * share_clearly_ordered(clusters, -1)))}
                            : std::array{std::min(low, (2 * share_clearly_ordered(clusters, 1)) - 1),
                                         std::max(high, estimate.value)};
  }
  return estimate;
}

}  // namespace querist
