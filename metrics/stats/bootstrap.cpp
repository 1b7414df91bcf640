#include "metrics/stats/bootstrap.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "metrics/parallel.hpp"
#include "metrics/vectorised.hpp"

namespace querist {
namespace {

constexpr std::size_t kDraws = 9999;
/// The engine's raw output is the same under every compiler, unlike that of the standard distributions.
using Engine = std::mt19937_64;

/// Makes `count` draws in parallel. Each block of draws has a stream of its own, whichever thread takes it.
template <typename Draw>
auto draw_many(std::size_t count, const Draw& draw) {
  constexpr std::size_t kBlock = 512;
  std::vector<std::invoke_result_t<Draw, std::size_t, Engine&>> draws(count);
  in_parallel((count + kBlock - 1) / kBlock, [&](std::size_t block) {
    const std::size_t first = block * kBlock;
    Engine engine(first);
    for (std::size_t at = first; at < std::min(count, first + kBlock); ++at) {
      draws[at] = draw(at, engine);
    }
  });
  return draws;
}

/// Returns what `use` makes of each draw of the wild bootstrap, which is a weight for each cluster.
template <typename Use>
auto wild_draws(std::size_t clusters, const Use& use) {
  constexpr std::size_t kLeastForRademacher = 12;
  constexpr std::size_t kMostListed = 14;
  const bool takes_webb = clusters < kLeastForRademacher;
  // A pattern and its negation give the same test, so the last cluster's sign stays put.
  const bool lists_all = !takes_webb && clusters <= kMostListed;
  return draw_many(
      lists_all ? std::size_t{1} << (clusters - 1) : kDraws + 1, [&](std::size_t number, Engine& engine) {
        const std::array sizes{std::sqrt(0.5), 1.0, std::sqrt(1.5)};
        // The first draw is the sample itself.
        std::vector<double> weights(clusters, 1);
        for (std::size_t cluster = 0; number > 0 && cluster < clusters; ++cluster) {
          const std::uint64_t bits = lists_all ? number >> cluster : engine();
          weights[cluster] = (bits % 2 == 0 ? 1 : -1) * (takes_webb ? sizes.at(bits / 2 % 3) : 1);
        }
        return use(weights);
      });
}

/// This slack lets a draw that equals the sample count as one beyond it, whatever the rounding.
constexpr double kTieSlack = 1 - 1e-10;

/// The sums over the clusters from which a mean's t statistic follows, for a block of draws.
struct MeanDraws {
  static constexpr std::size_t kCount = 256;

  std::array<double, kCount> scores{};
  std::array<double, kCount> squares{};
  /// Each score times its cluster's share of the observations.
  std::array<double, kCount> shared{};
};

QUERIST_VECTORISED void add_cluster(MeanDraws& __restrict draws, const double* __restrict weights, double sum,
                                    double share) {
  for (std::size_t at = 0; at < MeanDraws::kCount; ++at) {
    const double score = weights[at] * sum;
    draws.scores[at] += score;
    draws.squares[at] += score * score;
    draws.shared[at] += score * share;
  }
}

/// One draw's t statistic as a function of d, the estimate minus its value under the null: the numerator is
/// linear in d, and the variance quadratic.
struct WildDraw {
  std::array<double, 2> numerator{};
  std::array<double, 3> variance{};
};

class WildTest {
 public:
  explicit WildTest(const WildProblem& problem)
      : problem_(&problem),
        length_(std::inner_product(problem.direction.begin(), problem.direction.end(),
                                   problem.direction.begin(), 0.0)),
        own_(problem.scores.front().size()) {
    for (std::size_t cluster = 0; cluster < own_.size(); ++cluster) {
      for (std::size_t at = 0; at < problem.direction.size(); ++at) {
        own_[cluster][0] += problem.direction[at] * problem.scores[at][cluster];
        own_[cluster][1] += problem.direction[at] * problem.pulls[at][cluster] / length_;
      }
      variance_ += own_[cluster][0] * own_[cluster][0];
    }
    draws_ = wild_draws(own_.size(), [&](const std::vector<double>& weights) { return refit(weights); });
  }

  [[nodiscard]] double p_value(double gap) const {
    const double observed = kTieSlack * gap * gap / variance_;
    const auto beyond = std::ranges::count_if(draws_, [&](const WildDraw& draw) {
      const double numerator = draw.numerator[0] + (gap * draw.numerator[1]);
      return numerator * numerator >=
             observed * (draw.variance[0] + (gap * (draw.variance[1] + (gap * draw.variance[2]))));
    });
    return static_cast<double>(beyond) / static_cast<double>(draws_.size());
  }

  /// Returns the gap between the estimate and the null value, of this sign, at which the test starts to
  /// reject.
  [[nodiscard]] double critical_gap(double sign) const {
    constexpr int kDoublings = 10;
    constexpr int kHalvings = 28;
    double kept = 0;
    double rejected = 2 * sign * std::sqrt(variance_);
    for (int step = 0; p_value(rejected) >= kAlpha; ++step) {
      if (step == kDoublings) {
        return sign * std::numeric_limits<double>::infinity();
      }
      kept = std::exchange(rejected, 2 * rejected);
    }
    for (int step = 0; step < kHalvings; ++step) {
      const double middle = std::midpoint(kept, rejected);
      (p_value(middle) >= kAlpha ? kept : rejected) = middle;
    }
    return kept;
  }

 private:
  [[nodiscard]] WildDraw refit(const std::vector<double>& weights) const {
    WildDraw draw;
    std::vector<std::array<double, 2>> scores(own_.size());
    for (std::size_t cluster = 0; cluster < own_.size(); ++cluster) {
      scores[cluster] = {weights[cluster] * own_[cluster][0], weights[cluster] * own_[cluster][1]};
      draw.numerator[0] += scores[cluster][0];
      draw.numerator[1] += scores[cluster][1];
    }
    for (std::size_t at = 0; at < problem_->direction.size(); ++at) {
      const std::vector<double>& pulls = problem_->pulls[at];
      const double shift =
          std::inner_product(weights.begin(), weights.end(), problem_->scores[at].begin(), 0.0);
      const double tilt = std::inner_product(weights.begin(), weights.end(), pulls.begin(), 0.0) / length_;
      for (std::size_t cluster = 0; cluster < own_.size(); ++cluster) {
        scores[cluster][0] -= pulls[cluster] * shift;
        scores[cluster][1] -= pulls[cluster] * tilt;
      }
    }
    for (const auto& [constant, slope] : scores) {
      draw.variance[0] += constant * constant;
      draw.variance[1] += 2 * constant * slope;
      draw.variance[2] += slope * slope;
    }
    return draw;
  }

  const WildProblem* problem_;
  double length_;
  /// Each cluster's score under the null, as a constant and a slope in d.
  std::vector<std::array<double, 2>> own_;
  double variance_ = 0;
  std::vector<WildDraw> draws_;
};

}  // namespace

Inference wild_bootstrap(const WildProblem& problem) {
  const WildTest test(problem);
  return {.low = problem.estimate - test.critical_gap(1),
          .high = problem.estimate - test.critical_gap(-1),
          .p = test.p_value(problem.estimate)};
}

Inference wild_bootstrap(std::span<const ClusterSum> clusters) {
  const ClusterSum total = total_of(clusters);
  const double unit = 1 / std::sqrt(static_cast<double>(total.count));
  WildProblem problem{.estimate = total.sums[0] / static_cast<double>(total.count),
                      .direction = {unit},
                      .scores = {{}},
                      .pulls = {{}}};
  for (const ClusterSum& cluster : clusters) {
    const auto count = static_cast<double>(cluster.count);
    problem.scores[0].push_back(unit * (cluster.sums[0] - (count * problem.estimate)));
    problem.pulls[0].push_back(unit * unit * unit * count);
  }
  return wild_bootstrap(problem);
}

WildMeanTest::WildMeanTest(std::size_t clusters) : weights_(clusters) {
  std::vector<std::vector<double>> draws;
  // On one thread, so that a caller who holds a lock is handed no other parallel work meanwhile.
  with_threads(
      1, [&] { draws = wild_draws(clusters, [](const std::vector<double>& weights) { return weights; }); });
  draws_ = draws.size();
  for (std::size_t cluster = 0; cluster < clusters; ++cluster) {
    weights_[cluster].resize(draws_ + MeanDraws::kCount);
    std::ranges::transform(draws, weights_[cluster].begin(), [&](const auto& draw) { return draw[cluster]; });
  }
}

double WildMeanTest::p_value(std::span<const ClusterSum> clusters) const {
  const ClusterSum total = total_of(clusters);
  const auto share_of = [&](const ClusterSum& cluster) {
    return static_cast<double>(cluster.count) / static_cast<double>(total.count);
  };
  double variance = 0;
  double squared_shares = 0;
  for (const ClusterSum& cluster : clusters) {
    variance += std::pow(cluster.sums[0] - (share_of(cluster) * total.sums[0]), 2);
    squared_shares += std::pow(share_of(cluster), 2);
  }
  const double observed = kTieSlack * total.sums[0] * total.sums[0] / variance;
  std::size_t beyond = 0;
  for (std::size_t first = 0; first < draws_; first += MeanDraws::kCount) {
    MeanDraws draws;
    for (std::size_t at = 0; at < clusters.size(); ++at) {
      add_cluster(draws, &weights_.at(at)[first], clusters[at].sums[0], share_of(clusters[at]));
    }
    for (std::size_t at = 0; at < std::min(MeanDraws::kCount, draws_ - first); ++at) {
      const double sum = draws.scores[at];
      const double spread = draws.squares[at] + (sum * ((sum * squared_shares) - (2 * draws.shared[at])));
      beyond += sum * sum >= observed * spread ? 1U : 0U;
    }
  }
  return static_cast<double>(beyond) / static_cast<double>(draws_);
}

std::vector<double> bootstrap_values(std::span<const ClusterSum> clusters, const SumFormula& formula) {
  return draw_many(kDraws, [&](std::size_t, Engine& engine) {
    ClusterSum sample;
    for (std::size_t taken = 0; taken < clusters.size(); ++taken) {
      sample.add(clusters[engine() % clusters.size()].sums);
    }
    return formula(sample.sums);
  });
}

double bootstrap_error(std::span<const ClusterSum> clusters, const SumFormula& formula) {
  // Resampling shrinks the variance of a mean by (G - 1) / G.
  const auto count = static_cast<double>(clusters.size());
  return std::sqrt(sample_variance(bootstrap_values(clusters, formula)) * count / (count - 1));
}

}  // namespace querist
