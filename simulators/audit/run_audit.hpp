#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/experiment/observer.hpp"
#include "harness/experiment/reopen.hpp"

namespace querist {

/// The fields are the flags of `querist audit`.
struct AuditRequest {
  std::string run;
  Rescoring changes;
  std::string prompt;
  /// A folder for audit.json and a model's replies, or nothing.
  std::string out;
  bool resume = false;
  std::optional<double> max_cost;
  int threads = 0;
};

struct RunAudit {
  /// The audited run's manifest.
  Manifest manifest;
  Spec judge;
  Summary summary;
  /// The episodes that were audited, and those that an outage left out.
  std::size_t episodes = 0;
  std::size_t missing = 0;
  std::map<std::string, models::Usage> usage;
  /// The text of audit.json, which has each reply's verdicts too.
  std::string json;
};

/// Checks what a run's user gave away, and why.
RunAudit audit_run(const Catalogs& catalogs, const AuditRequest& request, const Observer& observer);

}  // namespace querist
