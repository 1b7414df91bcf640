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

/// Whether it is a score that runs up to 1, by its name in Querist or as papers write it.
bool is_share(const Reported& number) {
  const std::string name = lower(number.metric);
  const auto is_part = [&](std::string_view part) { return contains(name, part); };
  return is_one_of(name.substr(0, name.find('_')), "em acc elicited utility") || name.ends_with("_em") ||
         std::ranges::any_of(
             split_words(
                 "f1 match accuracy recovery rouge recall precision ndcg fpr funnel_order similarity_gain"),
             is_part);
}

}  // namespace

bool has_known_scale(const Reported& number) {
  return is_share(number) || contains(number.value, "%") || contains(lower(number.metric), "bleu");
}

std::string in_percent(const Reported& number, std::span<const Reported> all) {
  if (!is_share(number) || contains(number.value, "%")) {
    return replace_all(number.value, "%", "");
  }
  const auto shows_percent = [&](const Reported& other) {
    return other.source == number.source && is_share(other) && !contains(other.value, "%") &&
           value_of(other) > 1;
  };
  // One source prints a metric on one scale, so its 0.8 is a percentage where it also has a 45.
  if (std::ranges::any_of(all, [&](const Reported& other) {
        return other.metric == number.metric && shows_percent(other);
      })) {
    return number.value;
  }
  const std::size_t point = number.value.find('.');
  const int printed = point == std::string::npos ? 0 : static_cast<int>(number.value.size() - point - 1);
  std::string scaled = decimals(100 * value_of(number), std::max(printed - 2, 0));
  if (value_of(number) != 0 && std::ranges::any_of(all, shows_percent)) {
    throw InputError(fmt::format(
        "--reported: the {} of {} is {}, but its source gives other scores in percent; write {}% or {}%",
        quote(number.metric), quote(number.system), number.value, number.value, scaled));
  }
  return scaled;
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
