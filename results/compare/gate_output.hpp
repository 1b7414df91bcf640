#pragma once

#include <string>

#include "results/compare/gate.hpp"

namespace querist {

/// The splits, users and judges of its comparisons.
std::vector<std::string> setting_notes(const Gate& gate);

/// For a terminal, without the warnings.
std::string gate_text(const Gate& gate);
std::string gate_json(const Gate& gate);
/// For a pull request.
std::string gate_markdown(const Gate& gate);
/// A test case for each comparison.
std::string gate_junit(const Gate& gate, bool inconclusive_passes);

}  // namespace querist
