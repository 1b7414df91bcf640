#pragma once

#include <span>
#include <string>

#include "metrics/stats/clustered.hpp"
#include "metrics/stats/gaffke.hpp"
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
  /// Gaffke's bounds, which hold for any shape of scores.
  Interval sure;
  /// How far those would reach if no task differed: the smallest loss that this many clusters can rule out.
  double resolution = 0;
  /// No difference could be larger.
  double limit = 1;
};

/// The sizes of one task's difference.
struct Scale {
  /// None could be larger.
  double limit = 1;
  /// One this small says nothing about how often large ones occur.
  double trivial = 0.02;
  /// For a formula, the most that one task is known to be able to move it, times the number of tasks.
  double effect_of_one = 0;
};

/// From the tasks' differences, summed by cluster.
Difference mean_difference(std::span<const ClusterSum> differences, Scale scale);

/// For a formula on summed statistics. Both sides have the same clusters.
Difference formula_difference(std::span<const ClusterSum> base, std::span<const ClusterSum> candidate,
                              const SumFormula& formula, Scale scale);

/// The interval that a gate may act on. Its end on the side of a loss holds for any shape of the tasks'
/// scores, since a sample that happens to miss some rare collapses looks safe by its own spread. `others` are
/// further sources of error, such as training seeds.
Inference for_gate(const Difference& difference, bool higher_is_better,
                   std::span<const VarianceTerm> others = {});

/// The standard error of a t interval as wide as this one, where it is not one.
VarianceTerm effective_variance(const Difference& difference);

/// How many times the tasks it takes to detect a difference of `size` with this power, where `scaling`
/// shrinks with them and `fixed` does not (Miller 2024). Infinite where no number will do.
double growth_needed(double size, double power, double scaling, double fixed = 0);

}  // namespace querist
