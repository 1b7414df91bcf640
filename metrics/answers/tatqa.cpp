#include "metrics/answers/tatqa.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "metrics/answers/normalize.hpp"
#include "metrics/answers/tatqa_number.hpp"

namespace querist::tatqa {
namespace {

std::optional<Number> numeric_value(std::string_view span) {
  return is_number(span) ? to_number(span) : std::nullopt;
}

/// Python multiplies whole numbers exactly, and rounds to a float only afterwards.
double scaled(const Number& number, std::string_view scale) {
  const double factor = scale_factor(scale);
  if (number.digits && factor > 1) {
    return std::strtod(fmt::format("{}e{:.0f}", *number.digits, std::log10(factor)).c_str(), nullptr);
  }
  return round_to(number.value, 2) * factor;
}

std::string render(const Answer& answer) {
  Strings spans = answer.spans;
  if (answer.numeric) {
    std::ranges::stable_sort(spans, {},
                             [](const std::string& span) { return std::strtod(span.c_str(), nullptr); });
  } else {
    std::ranges::sort(spans);
  }
  for (std::string& span : spans) {
    if (const std::optional<Number> number = numeric_value(span)) {
      const bool scaled_already = contains(span, "%");
      span = fmt::format("{:.4f}", scaled_already ? number->value : scaled(*number, answer.scale));
    } else if (!answer.scale.empty()) {
      span += " " + answer.scale;
    }
  }
  return join(spans, " ");
}

Strings normalized_tokens(std::string_view text) {
  Strings tokens;
  for (const std::string& raw : split(text, " ")) {
    std::string token = lower(raw);
    if (!is_number(token)) {
      token = remove_punctuation(token);
    }
    if (is_number(token)) {
      const std::optional<Number> number = to_number(token);
      token = number ? number->text() : "None";
    }
    std::ranges::move(split_words(remove_articles(token)), std::back_inserter(tokens));
  }
  return tokens;
}

double set_f1(const std::set<std::string>& predicted, const std::set<std::string>& expected) {
  const auto shared = static_cast<double>(
      std::ranges::count_if(predicted, [&](const std::string& token) { return expected.contains(token); }));
  const double precision = predicted.empty() ? 1 : shared / static_cast<double>(predicted.size());
  const double recall = expected.empty() ? 1 : shared / static_cast<double>(expected.size());
  return precision + recall == 0 ? 0 : 2 * precision * recall / (precision + recall);
}

}  // namespace

Score compare_strings(std::string_view prediction, std::string_view gold) {
  const Strings predicted = normalized_tokens(prediction);
  const Strings expected = normalized_tokens(gold);
  const double f1 = set_f1({predicted.begin(), predicted.end()}, {expected.begin(), expected.end()});
  // NumPy's rounding, ties to even after scaling, which is not Python's.
  return {.em = predicted == expected ? 1.0 : 0.0, .f1 = std::nearbyint(f1 * 100) / 100};
}

Score score(const Answer& prediction, const Answer& gold, bool computed) {
  if (prediction.spans.empty() || gold.spans.empty()) {
    return {};
  }
  const std::string expected = render(gold);
  Score best = compare_strings(render(prediction), expected);
  // A bare ratio may stand for a percentage, so it also competes without being rounded to two places.
  if (prediction.spans.size() == 1 && prediction.scale.empty() && !contains(prediction.spans[0], "%")) {
    if (const std::optional<Number> number = numeric_value(prediction.spans[0])) {
      best = std::max(best, compare_strings(fmt::format("{:.4f}", number->value), expected));
    }
  }
  return computed ? Score{.em = best.em, .f1 = best.em} : best;
}

}  // namespace querist::tatqa
