#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/compare/comparison.hpp"
#include "results/table.hpp"

// The choice of a checkpoint.
namespace querist {

struct Checkpoint {
  std::string name;
  Side side;
  /// The best one as the base, and this one as the candidate.
  Comparison against_best;
  /// "best", "tied", "worse", "incomplete", or with one cluster "undefined".
  std::string standing;
};

/// In the order of the tag `by`; without one, of their folders. Throws unless all share an environment and
/// tasks.
std::vector<Checkpoint> rank_checkpoints(std::span<const StoredRun> runs, const std::string& by,
                                         const std::string& metric, const Matching& matching);

/// Leaves out the episodes of tasks that some run lacks. Throws where none are left.
void keep_common_tasks(std::vector<StoredRun>& runs);

/// A row for each checkpoint, with a plot of the curve.
Table curve_table(std::span<const Checkpoint> checkpoints, const std::string& by);

}  // namespace querist
