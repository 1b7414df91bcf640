#pragma once

#include <string>
#include <vector>

#include "results/board/board.hpp"
#include "results/table.hpp"

namespace querist {

struct BoardStyle {
  /// The number of decimals. Unset means 3, but 1 for percentages and BLEU.
  std::optional<int> digits;
  /// Scores from 0 to 1 are shown from 0 to 100.
  bool percent = false;
  /// The figures to show beside the main scores: names of metrics, and "cost". Those that no entry has are
  /// left out.
  std::vector<std::string> beside{"questions", "ask_recall", "ask_fpr", "cost"};

  [[nodiscard]] std::string number(const std::string& metric, double value) const;
};

/// Returns the range of ranks and the tie groups, as in "1–2 (a)", or the reason why there is no rank.
std::string rank_text(const Entry& entry);

/// Returns the main scores, in tables of at most `widest` columns; then the figures of `style.beside`; then
/// the reported numbers. A board of one column has the first two in one table.
std::vector<Table> board_tables(const Board& board, const BoardStyle& style, std::size_t widest);

std::string board_csv(const Board& board, const BoardStyle& style);
std::string board_json(const Board& board, const BoardStyle& style);

}  // namespace querist
