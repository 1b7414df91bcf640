// How often the gate's intervals and verdicts are wrong. `querist_tests [simulation]` prints the rates.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "harness/core/parallel.hpp"
#include "harness/core/random.hpp"
#include "metrics/stats/paired.hpp"
#include "tests/normal.hpp"

namespace querist {
namespace {

constexpr std::size_t kTrials = 10'000;
/// Each task's difference, by cluster.
using Sample = std::vector<std::vector<double>>;

/// From 1 to 10; or geometric with a mean of 50, whose coefficient of variation is 0.99.
std::size_t cluster_size(Random& random, bool is_uneven) {
  return 1 + (is_uneven ? static_cast<std::size_t>(std::log(1 - random.uniform()) / std::log(0.98))
                        : random.below(10));
}

/// With a true difference of 0, and a correlation of 0.3 within a cluster.
Sample correlated(Random& random, std::size_t clusters, const std::string& kind) {
  Sample sample(clusters);
  for (std::vector<double>& tasks : sample) {
    const double shared = std::sqrt(0.3) * test::normal(random);
    tasks.resize(cluster_size(random, kind == "uneven"));
    std::ranges::generate(tasks, [&] {
      const double latent = shared + (std::sqrt(0.7) * test::normal(random));
      // Right-or-wrong scores differ on 32% of the tasks.
      return kind == "binary" ? std::clamp(std::trunc(latent), -1.0, 1.0) : 0.2 * latent;
    });
  }
  return sample;
}

Inference clustered(const Sample& sample) {
  std::vector<ClusterSum> sums(sample.size());
  for (std::size_t at = 0; at < sample.size(); ++at) {
    std::ranges::for_each(sample[at], [&](const double& value) { sums[at].add({&value, 1}); });
  }
  return mean_difference(sums, {}).inference;
}

/// The paired t test over all tasks.
Inference unclustered(const Sample& sample) {
  std::vector<double> all;
  std::ranges::for_each(sample,
                        [&](const auto& tasks) { all.insert(all.end(), tasks.begin(), tasks.end()); });
  const auto count = static_cast<double>(all.size());
  const double mean = std::accumulate(all.begin(), all.end(), 0.0) / count;
  const double se = std::sqrt(sample_variance(all) / count);
  return se > 0 ? t_inference(mean, se, count - 1) : Inference{.low = mean, .high = mean};
}

/// Percentages of the trials, against a true difference.
struct Rates {
  double covers = 0;
  /// Where the truth is 0, it is called a regression.
  double below = 0;
  /// Where the truth is the margin, it passes.
  double above = 0;

  void add(const Inference& interval, double truth) {
    (interval.high < truth ? below : covers) += interval.low < truth ? 100.0 / kTrials : 0;
    above += interval.low >= truth ? 100.0 / kTrials : 0;
  }
};

void show(const std::string& name, const Rates& ours, const Rates& naive) {
  fmt::print("{:44} covers {:.1f} ({:.1f})  too low {:.1f} ({:.1f})  too high {:.1f} ({:.1f})\n", name,
             ours.covers, naive.covers, ours.below, naive.below, ours.above, naive.above);
}

}  // namespace

TEST_CASE("Intervals hold their level on few and uneven clusters", "[simulation]") {
  for (const std::string kind : {"small", "uneven", "binary"}) {
    for (const std::size_t clusters : {12U, 78U, 277U}) {
      const std::string name = fmt::format("{} {} clusters", clusters, kind);
      std::vector<std::array<Inference, 2>> trials(kTrials);
      parallel_for(kTrials, 0, [&](std::size_t trial) {
        Random random(fmt::format("{}:{}", name, trial));
        const Sample sample = correlated(random, clusters, kind);
        trials[trial] = {clustered(sample), unclustered(sample)};
      });
      Rates ours;
      Rates naive;
      for (const auto& [first, second] : trials) {
        ours.add(first, 0);
        naive.add(second, 0);
      }
      show(name, ours, naive);
      CHECK(ours.covers >= (kind == "uneven" ? 93 : 93.5));
      CHECK(ours.covers <= 96.5);
      CHECK(ours.below <= 5);
      CHECK(ours.above <= 3.5);
      CHECK(naive.covers < 90);
    }
  }
}

TEST_CASE("Verdicts hold their level where few pairs differ", "[simulation]") {
  struct Setting {
    std::size_t tasks;
    double gains;
    double losses;
  };
  std::map<std::array<std::size_t, 3>, std::array<Inference, 2>> known;
  for (const Setting setting : std::to_array<Setting>({{30, 0, 0.01},
                                                       {30, 0, 0.12},
                                                       {30, 0.03, 0.08},
                                                       {30, 0.1, 0.3},
                                                       {30, 0.05, 0.05},
                                                       {1000, 0, 0.01},
                                                       {1000, 0, 0.03},
                                                       {1000, 0.01, 0.02}})) {
    const std::string name =
        fmt::format("{} tasks, {} gained, {} lost", setting.tasks, setting.gains, setting.losses);
    Random random(name);
    Rates ours;
    Rates naive;
    for (std::size_t trial = 0; trial < kTrials; ++trial) {
      std::array<std::size_t, 3> counts{};
      for (std::size_t task = 0; task < setting.tasks; ++task) {
        const double draw = random.uniform();
        ++counts.at(static_cast<std::size_t>(draw >= setting.losses) +
                    static_cast<std::size_t>(draw >= 1 - setting.gains));
      }
      // An interval depends on the counts alone.
      if (!known.contains(counts)) {
        Sample sample(counts[0], {-1.0});
        sample.insert(sample.end(), counts[1], {0.0});
        sample.insert(sample.end(), counts[2], {1.0});
        known[counts] = {clustered(sample), unclustered(sample)};
      }
      ours.add(known[counts][0], setting.gains - setting.losses);
      naive.add(known[counts][1], setting.gains - setting.losses);
    }
    show(name, ours, naive);
    CHECK(ours.below <= 3.5);
    CHECK(ours.above <= 3.5);
  }
}

}  // namespace querist
