// How often the interval of Kendall's tau holds the true one. `querist_tests [simulation]` prints the rates.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "harness/core/random.hpp"
#include "metrics/stats/agreement.hpp"

namespace querist {
namespace {

constexpr std::size_t kRankedPolicies = 8;

/// Right-or-wrong scores at these odds. A task's lot serves half of the policies, so their scores correlate.
std::vector<ClusterSum> tasks_at_odds(Random& random, std::span<const double> odds, std::size_t tasks) {
  std::vector<ClusterSum> clusters(tasks);
  for (ClusterSum& cluster : clusters) {
    const double shared = random.uniform();
    std::vector<double> scores;
    for (const double chance : odds) {
      scores.push_back((random.below(2) == 0 ? shared : random.uniform()) < chance ? 1 : 0);
    }
    cluster.add(scores);
  }
  return clusters;
}

TEST_CASE("The interval of tau holds the true one", "[simulation]") {
  constexpr std::size_t kSamples = 200;
  const std::size_t tasks = GENERATE(20U, 100U);
  // How far the second user's odds stray from the first's.
  const double stray = GENERATE(0.0, 0.6, 1.0);
  // Where the odds are low, the policies are hard to tell apart.
  const double highest = GENERATE(0.3, 1.0);
  Random random(fmt::format("tau {} {} {}", tasks, stray, highest));
  std::size_t covered = 0;
  for (std::size_t trial = 0; trial < kSamples; ++trial) {
    std::vector<double> odds(2 * kRankedPolicies);
    for (std::size_t policy = 0; policy < kRankedPolicies; ++policy) {
      odds[policy] = highest * random.uniform();
      odds[kRankedPolicies + policy] = ((1 - stray) * odds[policy]) + (stray * highest * random.uniform());
    }
    const std::span<const double> both = odds;
    const double truth = kendalls_tau(both.first(kRankedPolicies), both.last(kRankedPolicies)).value_or(0);
    const auto [low, high] = bootstrap_tau(tasks_at_odds(random, odds, tasks))
                                 .value_or(TauEstimate{})
                                 .interval.value_or(std::array{2.0, 2.0});
    covered += low <= truth && truth <= high ? 1U : 0U;
  }
  fmt::println("tau on {} tasks, odds up to {} that stray by {}: {} of {} intervals hold it", tasks, highest,
               stray, covered, kSamples);
  CHECK(covered >= kSamples * 90 / 100);
}

}  // namespace
}  // namespace querist
