#include "results/board/reported.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/csv.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"
#include "results/table.hpp"

namespace querist {
namespace {

double value_of(const Reported& number) {
  return parse_number<double>(replace_all(number.value, "%", "")).value_or(0);
}

/// Whether a metric's name, as papers write it, is that of a score which runs from 0 to 1.
bool names_a_share(const std::string& metric) {
  const std::string name = lower(metric);
  const auto is_part = [&](std::string_view part) { return contains(name, part); };
  return is_one_of(name.substr(0, name.find('_')), "em acc fpr elicited") || name.ends_with("_em") ||
         std::ranges::any_of(split_words("f1 match accuracy recovery rouge recall precision ndcg fpr"),
                             is_part);
}

}  // namespace

std::string in_percent(const Reported& number, std::span<const Reported> all) {
  if (contains(number.value, "%") || contains(lower(number.metric), "bleu")) {
    return replace_all(number.value, "%", "");
  }
  if (!names_a_share(number.metric)) {
    return number.value + " (as printed)";
  }
  // One source prints a metric on one scale, so its 0.8 is a percentage where it also has a 45.
  if (std::ranges::any_of(all, [&](const Reported& other) {
        return other.source == number.source && other.metric == number.metric &&
               !contains(other.value, "%") && value_of(other) > 1;
      })) {
    return number.value;
  }
  const std::size_t point = number.value.find('.');
  const int printed = point == std::string::npos ? 0 : static_cast<int>(number.value.size() - point - 1);
  return decimals(100 * value_of(number), std::max(printed - 2, 0));
}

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
