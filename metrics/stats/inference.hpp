#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace querist {

/// Tests are two-sided at this level, and intervals cover the rest.
constexpr double kAlpha = 0.05;

/// Infinite `df` gives the normal distribution's.
double t_quantile(double df, double probability);

/// Half the width of the t interval around an estimate with this standard error.
double margin_of_error(double se, double df);

/// An interval, and the p-value against 0.
struct Inference {
  double low = 0;
  double high = 0;
  double p = 1;
};

/// Needs a positive `se`.
Inference t_inference(double estimate, double se, double df);

/// The two-sided p-value against the values' being as likely to have either sign: Chernoff's bound on that of
/// the sign-flip test. It is never too small, and is the exact sign test's where they all have one sign.
double sign_flip_bound(std::span<const double> values);

/// One of several independent sources of error.
struct VarianceTerm {
  double variance = 0;
  double df = 1;
};

/// Their sum, with Welch and Satterthwaite's degrees of freedom.
VarianceTerm combined(std::span<const VarianceTerm> terms);

// Adjusted p-values, in the order given.
std::vector<double> holm(std::span<const double> p_values);
std::vector<double> benjamini_hochberg(std::span<const double> p_values);

}  // namespace querist
