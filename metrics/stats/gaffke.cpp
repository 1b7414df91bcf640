#include "metrics/stats/gaffke.hpp"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "metrics/stats/inference.hpp"

namespace querist {
namespace {

/// A normal quantile beyond which the tail is below any p-value that matters.
constexpr double kCertain = 37;

/// The sum of `copies` independent standard exponentials, each times `factor`.
struct ExponentialTerm {
  double factor = 0;
  double copies = 1;
};

/// P(the sum of the terms <= 0) as a normal quantile, by Barndorff-Nielsen's saddlepoint approximation. It
/// takes no random draws, and its error in a tail of 2.5% is at most a few hundredths of that tail.
double saddlepoint_quantile(std::span<const ExponentialTerm> terms) {
  constexpr int kMostSteps = 200;
  const auto [least, most] = std::ranges::minmax(terms, {}, &ExponentialTerm::factor);
  if (least.factor >= 0 || most.factor <= 0) {
    return least.factor >= 0 ? -kCertain : kCertain;
  }
  // Newton's method finds where the cumulant generating function, -sum(log(1 - t * factor)), is least.
  Interval bracket{.low = 1 / least.factor, .high = 1 / most.factor};
  double t = 0;
  double curvature = 0;
  for (int step = 0; step < kMostSteps; ++step) {
    double slope = 0;
    curvature = 0;
    for (const auto& [factor, copies] : terms) {
      const double tilted = factor / (1 - (t * factor));
      slope += copies * tilted;
      curvature += copies * tilted * tilted;
    }
    if (slope * slope <= 1e-20 * curvature) {
      break;
    }
    (slope < 0 ? bracket.low : bracket.high) = t;
    const double next = t - (slope / curvature);
    t = next > bracket.low && next < bracket.high ? next : std::midpoint(bracket.low, bracket.high);
  }
  double depth = 0;
  for (const auto& [factor, copies] : terms) {
    depth += copies * std::log1p(-t * factor);
  }
  const double root = std::copysign(std::sqrt(2 * std::max(depth, 0.0)), t);
  if (std::abs(root) < 1e-3) {
    return root;
  }
  return std::clamp(root + (std::log(t * std::sqrt(curvature) / root) / root), -kCertain, kCertain);
}

}  // namespace

std::vector<ClusterRatio> portions_of(std::span<const ClusterSum> clusters) {
  std::vector<ClusterRatio> portions;
  portions.reserve(clusters.size());
  for (const ClusterSum& cluster : clusters) {
    portions.push_back({.sum = cluster.sums[0], .weight = static_cast<double>(cluster.count)});
  }
  return portions;
}

GaffkeBounds::GaffkeBounds(std::vector<ClusterRatio> portions, Interval range) : range_(range) {
  std::erase_if(portions, [](const ClusterRatio& portion) { return portion.weight <= 0; });
  std::ranges::sort(portions);
  for (const ClusterRatio& portion : portions) {
    heaviest_ = std::max(heaviest_, portion.weight);
    if (kinds_.empty() || kinds_.back().portion != portion) {
      kinds_.push_back({.portion = portion});
    } else {
      ++kinds_.back().copies;
    }
  }
}

// The pivot is the ratio with each cluster, and the unseen one, weighted by a standard exponential.
double GaffkeBounds::quantile_at(double ratio, double sign) const {
  const double worst = sign > 0 ? range_.low : -range_.high;
  std::vector<ExponentialTerm> terms{{.factor = heaviest_ * (worst - ratio)}};
  terms.reserve(kinds_.size() + 1);
  for (const auto& [portion, copies] : kinds_) {
    terms.push_back({.factor = (sign * portion.sum) - (ratio * portion.weight), .copies = copies});
  }
  return saddlepoint_quantile(terms);
}

double GaffkeBounds::lower_bound(double sign) const {
  const double wanted = t_quantile(std::numeric_limits<double>::infinity(), kAlpha / 2);
  const auto gap = [&](double ratio) { return quantile_at(ratio, sign) - wanted; };
  const double worst = sign > 0 ? range_.low : -range_.high;
  const double best = sign > 0 ? range_.high : -range_.low;
  const double rounding = 1e-12 * (best - worst);
  const double at_worst = gap(worst + rounding);
  const double at_best = gap(best);
  if (kinds_.empty() || at_worst >= 0 || at_best <= 0) {
    return worst;
  }
  std::uintmax_t steps = 200;
  const auto is_close = [&](double low, double high) { return high - low <= rounding; };
  return boost::math::tools::toms748_solve(gap, worst + rounding, best, at_worst, at_best, is_close, steps)
      .first;
}

Interval GaffkeBounds::interval() const { return {.low = lower_bound(1), .high = -lower_bound(-1)}; }

double GaffkeBounds::p_value() const {
  const double quantile = std::min(quantile_at(0, 1), quantile_at(0, -1));
  const bool is_flat = std::ranges::all_of(kinds_, [](const Kind& kind) { return kind.portion.sum == 0; });
  return is_flat ? 1 : std::min(1.0, std::erfc(-quantile / std::numbers::sqrt2));
}

}  // namespace querist
