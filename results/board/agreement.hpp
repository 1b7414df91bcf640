#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "metrics/stats/agreement.hpp"
#include "results/board/board.hpp"
#include "results/table.hpp"

// `querist agreement`: whether policies rank alike in two environments that differ in one part, such as the
// simulated user.
namespace querist {

/// One policy's mean score in each of the two environments.
struct ScorePair {
  std::string policy;
  double first = 0;
  double second = 0;
};

struct RankAgreement {
  Manifest first;
  Manifest second;
  std::string metric;
  /// The policies that are ranked in both environments, from the best in the first.
  std::vector<ScorePair> policies;
  /// The tasks on which they all have the metric.
  std::size_t tasks = 0;
  /// Unset where all the policies tie in either environment.
  std::optional<TauEstimate> tau;
  /// The pairs of policies in which one is significantly better in the first environment, and the other in
  /// the second.
  std::vector<std::array<std::string, 2>> reversals;
};

/// Measures the agreement of each two of the board's columns that differ in the `axis` alone. Throws if there
/// are none.
std::vector<RankAgreement> rank_agreements(const Board& board, const std::string& axis, const Warn& warn);

Table agreement_table(std::span<const RankAgreement> agreements, const std::string& axis);
std::string agreement_json(std::span<const RankAgreement> agreements, const std::string& axis);

}  // namespace querist
