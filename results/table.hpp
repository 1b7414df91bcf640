#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// One table in several formats. Whatever its cells hold stays text.
namespace querist {

struct Table {
  /// The first is the header. A cell's later lines are set smaller below its first, where the format allows.
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> notes;
  /// From this column on, cells are aligned as numbers whatever they hold.
  std::optional<std::size_t> has_numbers_from;
};

std::string plain(const Table& table);
std::string markdown(const Table& table);
/// A `tabular` for booktabs, with the notes below it.
std::string latex(const Table& table);

std::string html(const Table& table);

std::string markdown_text(std::string_view text);
std::string latex_text(std::string_view text);
/// For HTML too, in an element or a quoted attribute.
std::string xml_text(std::string_view text);

/// With so many decimals, and never "-0.00".
std::string decimals(double value, int digits);
std::string interval_text(double low, double high, int digits);
std::string p_text(double p);

}  // namespace querist
