#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "metrics/stats/design.hpp"
#include "metrics/stats/inference.hpp"
#include "metrics/stats/leverage.hpp"

// Least squares with absorbed effects and clustered errors. No result depends on the number of threads.
namespace querist {

enum class Vcov : std::uint8_t { kCr2, kCr0, kCr1, kCr3, kHc1, kIid };
/// In the order of the enumerators.
constexpr std::array<std::string_view, 6> kVcovNames{"cr2", "cr0", "cr1", "cr3", "hc1", "iid"};

struct Design {
  std::vector<double> outcome;
  /// With the intercept, if there is one.
  Matrix regressors;
  std::vector<std::string> names;
  std::vector<Factor> effects;
  /// One, or for cr0 and cr1 two. None for hc1 and iid.
  std::vector<Factor> clusters;
};

struct ErrorOptions {
  Vcov vcov = Vcov::kCr2;
  /// cr1's factor counts the levels of effects that are nested in the clusters too.
  bool counts_all_effects = false;
  /// Intervals and p-values come from the wild cluster bootstrap.
  bool bootstraps = false;
};

struct LinearEstimate {
  double value = 0;
  /// Unset where the clusters hold no information about the error.
  std::optional<Inference> inference;
  double se = 0;
  double df = 0;
  /// Most of its noise is one cluster's own, which the fit absorbs and no clustered error sees.
  bool rests_on_one_cluster = false;
};

/// Throws Unidentified for one cluster, collinear columns, or an exact fit.
class Regression {
 public:
  Regression(Design design, ErrorOptions options);
  Regression(const Regression&) = delete;
  Regression(Regression&&) = delete;
  Regression& operator=(const Regression&) = delete;
  Regression& operator=(Regression&&) = delete;
  ~Regression() = default;

  /// Each combination has a weight for each regressor.
  [[nodiscard]] std::vector<LinearEstimate> estimate(std::span<const std::vector<double>> combinations) const;
  /// With what the effects explain.
  [[nodiscard]] double r_squared() const;

 private:
  void check_clusters() const;
  void orthonormalise(std::span<const double> noise);
  [[nodiscard]] LinearEstimate estimate_one(const std::vector<double>& combination) const;
  [[nodiscard]] double residual_df(bool counts_nested) const;
  [[nodiscard]] double unseen_share(const std::vector<double>& direction) const;
  [[nodiscard]] double variance(std::span<const double> weights) const;
  [[nodiscard]] Inference bootstrap(double value, const std::vector<double>& direction,
                                    std::span<const double> weights) const;

  /// Once fitted, its outcome holds the residuals, and its regressors Q, where X = Q R.
  Design design_;
  ErrorOptions options_;
  /// R, column by column.
  std::vector<std::vector<double>> triangle_;
  /// Q' y.
  std::vector<double> coordinates_;
  double total_squares_ = 0;
  /// The rows less every parameter, and less those that cr1 counts.
  double full_df_ = 0;
  double counted_df_ = 0;
  std::optional<Leverage> leverage_;
  Matrix adjusted_;
  /// For two-way clustering, the pairs of clusters.
  Factor intersections_;
};

}  // namespace querist
