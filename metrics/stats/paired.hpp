#pragma once

#include <span>
#include <string>

#include "metrics/stats/clustered.hpp"
#include "metrics/stats/inference.hpp"

// The difference between two systems on the same tasks, by whichever method is sound for the sample.
namespace querist {

struct Difference {
  double value = 0;
  Inference inference;
  /// The tasks' share of the error.
  VarianceTerm tasks;
  /// "cr2", "wild-bootstrap", "cluster-bootstrap" or "gaffke".
  std::string method;
};

/// The sizes of one task's difference.
struct Scale {
  /// None could be larger.
  double limit = 1;
  /// One this small says nothing about how often large ones occur.
  double trivial = 0.02;
};

/// From two clusters or more of the tasks' differences.
Difference mean_difference(std::span<const ClusterSum> differences, Scale scale);

/// For a formula on summed statistics. Both sides have the same clusters.
Difference formula_difference(std::span<const ClusterSum> base, std::span<const ClusterSum> candidate,
                              const SumFormula& formula, Scale scale);

/// With further sources of error, such as training seeds.
Inference widened(const Difference& difference, std::span<const VarianceTerm> others);

/// The standard error of a t interval as wide as this one, where it is not one.
VarianceTerm effective_variance(const Difference& difference);

/// How many times the tasks it takes to detect a difference of `size` with this power, where `scaling`
/// shrinks with them and `fixed` does not (Miller 2024). Infinite where no number will do.
double growth_needed(double size, double power, double scaling, double fixed = 0);

}  // namespace querist
