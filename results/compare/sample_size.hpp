#pragma once

#include <optional>

#include "results/compare/comparison.hpp"

// What a comparison's tasks can show, and how many more it would take.
namespace querist {

/// The smallest margin at which these tasks would usually let an equally good candidate pass, and would
/// always let one pass that scores the same.
double supported_margin(const Comparison& comparison);

/// What it takes to detect a difference of some size. A count is unset where no number would do.
struct SampleSize {
  /// The smallest difference that the present tasks detect.
  double detectable = 0;
  std::optional<std::size_t> tasks;
  /// The repeats that it would take with the present tasks. Also unset where the runs have no repeats to
  /// judge by.
  std::optional<std::size_t> repeats;
};

/// Returns what it takes to detect a difference of `size` with this power. The comparison must have an
/// interval of some width.
SampleSize sample_size_for(const Comparison& comparison, double size, double power);

/// For an inconclusive comparison, the further tasks that would settle it four times in five, if its
/// difference holds. Unset where the split does not have that many.
std::optional<std::size_t> more_tasks_to_settle(const Comparison& comparison);

}  // namespace querist
