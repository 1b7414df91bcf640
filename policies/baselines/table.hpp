#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/text/words.hpp"

namespace querist::baseline {

/// A financial table, and the text around it.
struct Table {
  /// The cells of each row. A row's first cell is its label.
  std::vector<std::vector<std::string>> rows;
  /// For each column, the words above it.
  std::vector<Stems> headers;
  std::string paragraphs;
  /// "thousand" or "million", where the table or its text says so.
  std::string scale;
};

/// Reads rows of the form "| a | b |", and keeps every other line as text.
Table parse_table(std::string_view context);

/// Reads a cell as a number, if it is one. Brackets make it negative: "$(1,234.5)" is -1234.5.
std::optional<double> cell_value(std::string_view cell);

bool is_year(const std::string& stem);

}  // namespace querist::baseline
