#pragma once

#include <string>

#include "results/compare/gate.hpp"

namespace querist {

/// Returns sentences that name the splits, users and judges of the gate's comparisons.
std::vector<std::string> setting_notes(const Gate& gate);

/// Returns the report for a terminal, without the warnings.
std::string gate_text(const Gate& gate);
std::string gate_json(const Gate& gate);
/// Returns the report as a comment for a pull request.
std::string gate_markdown(const Gate& gate);
/// Returns JUnit XML, with a test case for each comparison.
std::string gate_junit(const Gate& gate, bool inconclusive_passes);

}  // namespace querist
