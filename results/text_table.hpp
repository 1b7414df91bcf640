#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/store/run_result.hpp"

// Results for a terminal.
namespace querist {

/// Pads cells into columns. Control characters in a cell become spaces.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

/// A line for each, after a blank one.
std::string notes_text(const std::vector<std::string>& notes);

std::string estimates_table(const Summary& summary, const std::string& headline);
/// After a blank line; nothing where no role is a model.
std::string usage_table(const std::map<std::string, models::Usage>& roles);

/// Every metric of one run.
std::string metrics_table(const RunResult& run);

/// The headline of each run.
std::string runs_table(std::span<const RunResult> runs);

}  // namespace querist
