#pragma once

#include <string>
#include <utility>
#include <vector>

#include "simulators/audit/auditors.hpp"

namespace querist {

/// What one episode's user gave away, and what that was worth.
struct EpisodeAudit {
  std::vector<Detail> hidden;
  /// For each hidden detail.
  std::vector<bool> in_request;
  /// For each reply, a verdict on each hidden detail.
  std::vector<std::vector<Disclosure>> replies;
  /// Each is one observation of the mean that it names.
  std::vector<std::pair<std::string, double>> observations;
};

/// Takes an episode that is not missing. What was recovered is read from its stored scores.
EpisodeAudit audit_episode(const Outcome& outcome, const std::string& headline, const Auditor& auditor);

}  // namespace querist
