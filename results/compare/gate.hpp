#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/compare/comparison.hpp"

namespace querist {

/// Stands for each suite's own headline.
constexpr const char* kHeadline = "headline";

struct GateOptions {
  /// None means the headline.
  std::vector<std::string> metrics;
  /// By metric; under "" for all the others.
  std::map<std::string, double> margins;
};

struct Gate {
  std::vector<Comparison> comparisons;
  Verdict verdict = Verdict::kPass;
  /// What a reader must know before trusting the verdict.
  std::vector<std::string> warnings;
};

Gate run_gate(std::span<const Matchup> matchups, const GateOptions& options);

/// Sets each comparison's adjusted p-value, by Holm's method.
void adjust_p_values(std::span<Comparison> comparisons);

/// What it takes to detect a difference of some size. A count is unset where no number would do.
struct Needs {
  /// The smallest difference that the present tasks detect.
  double detectable = 0;
  std::optional<std::size_t> tasks;
  /// With the present tasks. Also unset where the runs have no repeats to judge by.
  std::optional<std::size_t> repeats;
};

/// Takes a comparison that has an interval of some width.
Needs needs_of(const Comparison& comparison, double size, double power);

/// For an inconclusive comparison, the further tasks that would settle it four times in five, if its
/// difference holds.
std::optional<std::size_t> more_tasks_to_settle(const Comparison& comparison);

}  // namespace querist
