#include "harness/io/csv.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

class CsvReader {
 public:
  explicit CsvReader(const Document& document) : document_(&document), rest_(document.text) {
    // Spreadsheets also save with semicolons or tabs; the header's first separator tells which.
    if (const std::size_t first = rest_.find_first_of(",;\t"); first != std::string_view::npos) {
      field_ends_.front() = rest_[first];
    }
  }

  [[nodiscard]] char separator() const { return field_ends_.front(); }

  /// Reads the next row that is not blank into `row`, all of its fields.
  bool next(Row& row) {
    while (!rest_.empty()) {
      row.line = line_;
      row.fields.assign(1, field());
      while (skip(std::string_view(field_ends_).substr(0, 1))) {
        row.fields.push_back(field());
      }
      row.terminated = skip("\r\n") || skip("\n") || skip("\r");
      if (!row.terminated && !rest_.empty()) {
        document_->fail(line_, "text follows a closing quote");
      }
      ++line_;
      if (std::ranges::any_of(row.fields, [](const std::string& text) {
            return text.find_first_not_of(" \t") != std::string::npos;
          })) {
        return true;
      }
    }
    return false;
  }

 private:
  bool skip(std::string_view text) {
    const bool found = rest_.starts_with(text);
    rest_.remove_prefix(found ? text.size() : 0);
    return found;
  }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string field() {
    if (!skip("\"")) {
      return std::string(take(rest_.find_first_of(field_ends_)));
    }
    std::string text;
    while (true) {
      text += take(rest_.find('"'));
      if (!skip("\"")) {
        document_->fail(line_, "a quote is never closed (is the file truncated?)");
      }
      if (!skip("\"")) {
        line_ += static_cast<std::size_t>(std::ranges::count(text, '\n'));
        return text;
      }
      text += '"';
    }
  }

  const Document* document_;
  std::string_view rest_;
  std::string field_ends_ = ",\r\n";
  std::size_t line_ = 1;
};

/// Case counts only where it tells two columns apart.
std::size_t position_in(const Row& header, std::string_view column) {
  for (const auto spelling : {+[](std::string_view name) { return trim(name); },
                              +[](std::string_view name) { return lower(trim(name)); }}) {
    const auto count = std::ranges::count(header.fields, spelling(column), spelling);
    if (count > 1) {
      header.fail(fmt::format("the header has the column {} twice", quote(column)));
    }
    if (count == 1) {
      return static_cast<std::size_t>(std::ranges::find(header.fields, spelling(column), spelling) -
                                      header.fields.begin());
    }
  }
  header.fail(fmt::format("expected a header with the column \"{}\", found {}", column,
                          quote(join(header.fields, ","))));
}

void check_width(const Row& row, std::size_t width) {
  if (row.fields.size() != width) {
    row.fail(fmt::format("expected {} fields, found {}{}", width, row.fields.size(),
                         row.terminated ? "" : " (is the file truncated?)"));
  }
}

template <typename Number>
Number numeric_field(const Row& row, std::size_t field, std::string_view wanted) {
  const std::optional<Number> value = parse_number<Number>(trim(row.fields[field]));
  if (!value) {
    row.fail(fmt::format("{} must be {}, not {}", row.columns[field], wanted, quote(row.fields[field])));
  }
  return *value;
}

}  // namespace

std::int64_t Row::integer(std::size_t field) const {
  return numeric_field<std::int64_t>(*this, field, "a whole number");
}

double Row::number(std::size_t field) const { return numeric_field<double>(*this, field, "a number"); }

void for_each_csv_row(const Document& document, std::span<const std::string_view> columns,
                      const RowVisitor& visit) {
  CsvReader reader(document);
  Row whole{.document = &document, .line = 1};
  reader.next(whole);
  const Strings header = whole.fields;
  std::vector<std::size_t> positions;
  for (const std::string_view column : columns) {
    positions.push_back(position_in(whole, column));
  }
  Row row{.document = &document,
          .columns = columns,
          .fields = Strings(columns.size()),
          .separator = reader.separator()};
  while (reader.next(whole)) {
    check_width(whole, header.size());
    row.line = whole.line;
    row.terminated = whole.terminated;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      row.fields[i] = whole.fields[positions[i]];
    }
    visit(row);
  }
}

void for_each_plain_row(const Document& document, std::string_view separator,
                        std::span<const std::string_view> columns, const RowVisitor& visit) {
  document.for_each_line([&](std::string_view text, std::size_t line) {
    const Row row{.document = &document,
                  .line = line,
                  .columns = columns,
                  .fields = split(text, separator),
                  .terminated = text.end() != std::string_view(document.text).end()};
    check_width(row, columns.size());
    visit(row);
  });
}

std::string csv_line(std::span<const std::string> fields) {
  Strings cells(fields.begin(), fields.end());
  for (std::string& cell : cells) {
    if (cell.find_first_of("=+-@\t\r") == 0 && !parse_number<double>(cell)) {
      cell.insert(0, "'");
    }
    if (cell.find_first_of(",\"\r\n") != std::string::npos) {
      cell = fmt::format("\"{}\"", replace_all(cell, "\"", "\"\""));
    }
  }
  return join(cells, ",") + "\n";
}

}  // namespace querist
