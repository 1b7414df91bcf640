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

}  // namespace querist
