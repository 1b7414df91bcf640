#pragma once

#include <functional>
#include <string>

#include "results/board/board.hpp"

// A board file: the signature and tasks that each column takes, and which rows a maintainer has rerun.
namespace querist {

/// With every row marked as self-reported.
std::string pins_json(const Board& board);

/// Throws an InputError unless the run belongs in one of the file's columns.
void check_pinned(const Document& pins, const StoredRun& run);

/// That check against the board file at this path, for `verify_runs`. An empty path gives no check.
std::function<void(const StoredRun&)> board_check(const std::string& path);

/// Checks every run, and marks the rows. A mark as rerun holds only for the very episodes that it was given
/// for.
void apply_pins(const Document& pins, Board& board, const Warn& warn);

}  // namespace querist
