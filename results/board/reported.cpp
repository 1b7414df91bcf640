#include "results/board/reported.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/csv.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

std::vector<Reported> parse_reported(const Document& document) {
  constexpr std::array<std::string_view, 6> kColumns{"system", "suite",    "metric",
                                                     "value",  "protocol", "source"};
  std::vector<Reported> numbers;
  for_each_csv_row(document, kColumns, [&](const Row& row) {
    Strings fields;
    for (const std::string& field : row.fields) {
      if (fields.emplace_back(trim(field)).empty()) {
        row.fail(fmt::format("{} is empty", kColumns.at(fields.size() - 1)));
      }
    }
    fields[3] = row.with_decimal_point(3);
    if (!parse_number<double>(replace_all(fields[3], "%", ""))) {
      row.fail(fmt::format("value must be a number, not {}", quote(fields[3])));
    }
    numbers.push_back({fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]});
  });
  return numbers;
}

std::string asset(std::string_view name) {
  return std::string(std::ranges::find(bundled_assets(), name, &BundledFile::name)->bytes);
}

}  // namespace querist
