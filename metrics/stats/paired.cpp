#include "metrics/stats/paired.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "metrics/stats/bootstrap.hpp"

namespace querist {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();

/// Whether the sample says too little about its own spread for an interval that rests on it.
bool is_sparse(std::span<const ClusterSum> clusters, const Estimate& mean, Scale scale) {
  constexpr std::size_t kAlwaysFew = 6;
  constexpr std::size_t kFew = 15;
  // By Edgeworth's expansion, beyond this a t interval misses on one side over 3.3% of the time.
  constexpr double kMostSkew = 0.1;
  const double rounding = 1e-12 * scale.limit;
  std::size_t differing = 0;
  double squares = 0;
  double cubes = 0;
  for (const ClusterSum& cluster : clusters) {
    differing +=
        std::abs(cluster.sums[0]) > scale.trivial * std::sqrt(static_cast<double>(cluster.count)) ? 1U : 0U;
    const double residual = cluster.sums[0] - (mean.value * static_cast<double>(cluster.count));
    squares += residual * residual;
    cubes += residual * residual * residual;
  }
  return differing < kAlwaysFew || mean.uncertainty->se <= rounding ||
         (2 * differing < clusters.size() &&
          (differing < kFew || std::abs(cubes) > kMostSkew * std::pow(squares, 1.5)));
}

Inference hull(const Inference& one, const Inference& other) {
  return {.low = std::min(one.low, other.low),
          .high = std::max(one.high, other.high),
          .p = std::max(one.p, other.p)};
}

}  // namespace

Difference mean_difference(std::span<const ClusterSum> differences, Scale scale) {
  constexpr std::size_t kLeastForCr2 = 30;
  const Estimate mean = clustered_mean(differences);
  const Uncertainty& error = mean.uncertainty.value();
  Difference found{.value = mean.value, .tasks = {.variance = error.se * error.se, .df = error.df}};
  if (is_sparse(differences, mean, scale)) {
    found.method = "gaffke";
    found.inference = gaffke_bounds(differences, scale.limit);
  } else if (differences.size() < kLeastForCr2) {
    found.method = "wild-bootstrap";
    found.inference = wild_bootstrap(differences);
    found.inference.low = std::max(found.inference.low, -scale.limit);
    found.inference.high = std::min(found.inference.high, scale.limit);
  } else {
    found.method = "cr2";
    found.inference = t_inference(mean.value, error.se, error.df);
  }
  return found;
}

Difference formula_difference(std::span<const ClusterSum> base, std::span<const ClusterSum> candidate,
                              const SumFormula& formula, Scale scale) {
  const ClusterSum total = total_of(candidate);
  const double score = formula(total.sums);
  const std::size_t width = total.sums.size();
  std::vector<ClusterSum> both(base.begin(), base.end());
  // What each cluster's change does to the formula, on the scale of a mean's.
  std::vector<ClusterSum> effects;
  for (std::size_t at = 0; at < base.size(); ++at) {
    both[at].sums.insert(both[at].sums.end(), candidate[at].sums.begin(), candidate[at].sums.end());
    std::vector<double> undone = total.sums;
    for (std::size_t i = 0; i < width; ++i) {
      undone[i] += base[at].sums[i] - candidate[at].sums[i];
    }
    effects.push_back(
        {.count = base[at].count, .sums = {(score - formula(undone)) * static_cast<double>(total.count)}});
  }
  const double se = bootstrap_error(both, [&](std::span<const double> sums) {
    return formula(sums.subspan(width)) - formula(sums.first(width));
  });
  const Estimate linear = clustered_mean(effects);
  Difference found{.value = score - formula(total_of(base).sums),
                   .tasks = {.variance = se * se, .df = linear.uncertainty.value().df},
                   .method = "cluster-bootstrap"};
  const bool has_spread = se > 1e-12 * scale.limit;
  found.inference = has_spread ? t_inference(found.value, se, found.tasks.df)
                               : Inference{.low = found.value, .high = found.value, .p = 0};
  if (!has_spread || is_sparse(effects, linear, scale)) {
    for (ClusterSum& effect : effects) {
      effect.sums[0] += (found.value - linear.value) * static_cast<double>(effect.count);
    }
    found.method = "gaffke";
    found.inference = hull(found.inference, gaffke_bounds(effects, scale.limit));
  }
  return found;
}

VarianceTerm effective_variance(const Difference& difference) {
  const double reach =
      std::max(difference.value - difference.inference.low, difference.inference.high - difference.value);
  const double se = reach / t_quantile(difference.tasks.df, 1 - (kAlpha / 2));
  return {.variance = std::max(se * se, difference.tasks.variance), .df = difference.tasks.df};
}

Inference widened(const Difference& difference, std::span<const VarianceTerm> others) {
  if (combined(others).variance == 0) {
    return difference.inference;
  }
  std::vector<VarianceTerm> terms(others.begin(), others.end());
  terms.push_back(difference.tasks);
  const VarianceTerm total = combined(terms);
  return hull(difference.inference, t_inference(difference.value, std::sqrt(total.variance), total.df));
}

double growth_needed(double size, double power, double scaling, double fixed) {
  const double se = size / (t_quantile(kEndless, 1 - (kAlpha / 2)) + t_quantile(kEndless, power));
  return se * se > fixed ? scaling / ((se * se) - fixed) : kEndless;
}

}  // namespace querist
