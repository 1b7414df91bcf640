#pragma once

#include <string>
#include <vector>

#include "results/board/board.hpp"
#include "results/table.hpp"

namespace querist {

struct BoardStyle {
  /// Unset means 3, and 1 for percentages and BLEU.
  std::optional<int> digits;
  /// Scores from 0 to 1 are shown from 0 to 100.
  bool percent = false;
  /// What stands beside quality: metrics, and "cost". Those that no entry has are left out.
  std::vector<std::string> beside{"questions", "ask_recall", "ask_fpr", "cost"};

  [[nodiscard]] std::string number(const std::string& metric, double value) const;
};

/// "1–2 (a)", or why there is no rank.
std::string rank_text(const Entry& entry);

/// Policies by columns, in tables of at most `widest` columns; then what stands beside quality; then reported
/// numbers. A board of one column has the first two in one table.
std::vector<Table> board_tables(const Board& board, const BoardStyle& style, std::size_t widest);

std::string board_csv(const Board& board, const BoardStyle& style);
std::string board_json(const Board& board, const BoardStyle& style);

}  // namespace querist
