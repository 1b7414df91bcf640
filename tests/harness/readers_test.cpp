// Seeded random files: what is written is read back, and what is damaged is read or refused, and nothing
// else.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "harness/core/errors.hpp"
#include "harness/core/random.hpp"
#include "harness/io/csv.hpp"
#include "harness/io/json.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

constexpr std::array<std::string_view, 2> kWrittenColumns{"first", "second"};

std::vector<Strings> random_rows(Random& random) {
  const Strings pieces{"a", "1", ",", ";", "\t", "\"", "\\", "\n", "\r\n", " ", "é", "😀", "[", "{"};
  std::vector<Strings> rows(1 + random.below(30), Strings{"x", "y"});
  for (Strings& row : rows) {
    for (std::size_t count = random.below(12); count > 0; --count) {
      row[random.below(2)] += pieces[random.below(pieces.size())];
    }
  }
  return rows;
}

std::string as_csv(const std::vector<Strings>& rows, char separator) {
  std::string text = fmt::format("first{}second\n", separator);
  for (const Strings& row : rows) {
    text += fmt::format("\"{}\"{}\"{}\"\n", replace_all(row[0], "\"", "\"\""), separator,
                        replace_all(row[1], "\"", "\"\""));
  }
  return text;
}

std::string as_json_lines(const std::vector<Strings>& rows) {
  std::string text;
  for (const Strings& row : rows) {
    text += fmt::format("{{\"row\": {}}}\n", json_list(row));
  }
  return text;
}

std::vector<Strings> rows_in(const std::string& bytes, bool is_csv) {
  const Document document = make_document("file", bytes);
  std::vector<Strings> rows;
  if (is_csv) {
    for_each_csv_row(document, kWrittenColumns, [&](const Row& row) { rows.push_back(row.fields); });
  } else {
    Json::for_each_record(document, [&](const Json& line) { rows.push_back(line["row"].texts()); });
  }
  return rows;
}

}  // namespace

TEST_CASE("Random rows are read back from CSV and from JSON Lines") {
  Random random("round trip");
  for (int round = 0; round < 100; ++round) {
    const std::vector<Strings> rows = random_rows(random);
    for (const char separator : {',', ';', '\t'}) {
      REQUIRE(rows_in(as_csv(rows, separator), true) == rows);
    }
    REQUIRE(rows_in(as_json_lines(rows), false) == rows);
  }
}

TEST_CASE("A file that is cut anywhere gives its first rows or a refusal that names it") {
  Random random("damage");
  for (int round = 0; round < 300; ++round) {
    std::vector<Strings> rows = random_rows(random);
    const bool is_csv = round % 2 == 0;
    const std::string whole = is_csv ? as_csv(rows, ',') : as_json_lines(rows);
    try {
      std::vector<Strings> found = rows_in(whole.substr(0, random.below(whole.size())), is_csv);
      // CSV cannot tell a last field that is cut at a quote from a whole one.
      found.resize(found.size() - (is_csv && !found.empty() ? 1 : 0));
      rows.resize(found.size());
      REQUIRE(found == rows);
    } catch (const InputError& error) {
      REQUIRE(std::string_view(error.what()).starts_with("file: line "));
    }
  }
}

}  // namespace querist
