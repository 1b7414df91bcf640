#include "policies/baselines/table.hpp"

#include <algorithm>

#include "harness/core/numbers.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::baseline {
namespace {

bool holds_figures(const Strings& row) {
  return std::any_of(row.begin() + 1, row.end(),
                     [](const std::string& cell) { return cell_value(cell) && !is_year(cell); });
}

std::string scale_in(std::string_view text) {
  const std::string lowered = lower(text);
  if (contains(lowered, "thousands") || contains(lowered, "'000") || contains(lowered, "’000") ||
      contains(lowered, "$000")) {
    return "thousand";
  }
  return contains(lowered, "million") || contains(lowered, "$m") || contains(lowered, "£m") ||
                 contains(lowered, "€m")
             ? "million"
             : "";
}

}  // namespace

bool is_year(const std::string& stem) {
  const std::optional<int> year = parse_number<int>(stem);
  return year >= 1990 && year <= 2039;
}

std::optional<double> cell_value(std::string_view cell) {
  std::u32string letters = decode(cell);
  std::erase_if(letters, [](char32_t letter) {
    return std::u32string_view(U"$€£¥%,() ").find(letter) != std::u32string_view::npos;
  });
  const std::optional<double> value = parse_number<double>(encode(letters));
  return value && contains(cell, "(") ? -*value : value;
}

Table parse_table(std::string_view context) {
  Table table;
  std::string heading;
  for (const std::string& line : split(context, "\n")) {
    if (!line.starts_with("| ") || line.size() < 4) {
      table.paragraphs += line + "\n";
      continue;
    }
    Strings cells = split(line.substr(2, line.size() - 4), " | ");
    table.headers.resize(std::max(table.headers.size(), cells.size()));
    if (holds_figures(cells)) {
      table.rows.push_back(std::move(cells));
    } else if (table.rows.empty()) {
      heading += line;
      for (std::size_t column = 1; column < cells.size(); ++column) {
        table.headers[column].merge(content_stems(cells[column]));
      }
    }
  }
  table.scale = scale_in(heading).empty() ? scale_in(table.paragraphs) : scale_in(heading);
  return table;
}

}  // namespace querist::baseline
