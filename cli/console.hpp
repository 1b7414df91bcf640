#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/commands.hpp"
#include "harness/core/errors.hpp"
#include "results/text_table.hpp"

// Results go to standard output; everything else goes to standard error.
namespace querist {

/// Throws if the text cannot be written, as on a full disk.
void print(std::string_view text);

/// To a file, or for none or "-" to standard output.
void write_out(const std::string& out, const std::string& text);
void notice(std::string_view message);

/// Prints each distinct warning once.
Warn make_warner();

/// Prints one run in full, or a grid's headlines, and returns the exit status that they call for.
Exit report(std::span<const RunResult> runs, bool as_grid, bool json);

/// Prints what dry runs would use, in all.
void report_estimate(std::span<const RunResult> runs, bool json);

}  // namespace querist
