#include "suites/pacific/answer_text.hpp"

#include <algorithm>
#include <set>

#include "harness/core/errors.hpp"
#include "harness/text/words.hpp"
#include "metrics/answers/tatqa_number.hpp"

namespace querist::pacific {
namespace {

/// Whether the text is one number, perhaps with a currency sign.
bool is_figure(const std::string& text) {
  const Strings words = split_words(text);
  return (words.size() == 1 || (words.size() == 2 && is_one_of(words[0], "$ € £ ¥"))) &&
         tatqa::is_number(text);
}

/// Splits "$1.5 million" into a figure and a scale. Anything else keeps all its words, and has no scale.
std::pair<std::string, std::string> split_scale(const std::string& span) {
  const Strings words = split_words(span);
  std::string scale = words.empty() ? "" : lower(words.back());
  if (scale.ends_with('s')) {
    scale.pop_back();
  }
  if (is_one_of(scale, "thousand million billion percent")) {
    if (std::string figure = join(std::span(words).first(words.size() - 1), " "); is_figure(figure)) {
      return {std::move(figure), scale};
    }
  }
  return {span, ""};
}

/// Commas and "and" separate spans only between figures: "2018 and 2019", but not "December 31, 2019".
Strings split_figures(const std::string& span) {
  const Strings parts = split(replace_all(replace_all(span, ", and ", ", "), " and ", ", "), ", ");
  const bool all_figures =
      std::ranges::all_of(parts, [](const std::string& part) { return is_figure(split_scale(part).first); });
  return all_figures ? parts : Strings{span};
}

tatqa::Answer parse_free_text(std::string_view text) {
  std::string whole = trim(replace_all(text, "**", ""));
  // A sentence keeps its full stop, as gold spans do. After figures it would hide the scale or the list.
  if (whole.ends_with('.')) {
    const std::string last = trim(split(whole.substr(0, whole.size() - 1), ";").back());
    whole.resize(whole.size() - (is_figure(split_scale(split_figures(last).back()).first) ? 1 : 0));
  }
  tatqa::Answer answer;
  for (const std::string& piece : split(replace_all(whole, "\n", ";"), ";")) {
    if (const std::string span = trim(piece); !span.empty()) {
      std::ranges::move(split_figures(span), std::back_inserter(answer.spans));
    }
  }
  // One scale applies to all the figures. With several, each span keeps its own word.
  Strings figures;
  std::set<std::string> scales;
  for (const std::string& span : answer.spans) {
    auto [figure, scale] = split_scale(span);
    if (!is_figure(figure)) {
      return answer;
    }
    figures.push_back(std::move(figure));
    scales.insert(std::move(scale));
  }
  scales.erase("");
  if (scales.size() == 1 && !split_scale(answer.spans.back()).second.empty()) {
    return {.spans = figures, .scale = *scales.begin()};
  }
  return answer;
}

}  // namespace

std::string number_text(const Json& number) {
  return number.is_integer() ? number.dump() : tatqa::float_text(number.number());
}

tatqa::Answer read_prediction(const Json& pair) {
  const std::vector<Json> parts = pair.items();
  if (parts.size() != 2) {
    pair.fail("expected [answer, scale]");
  }
  const Json& value = parts[0];
  tatqa::Answer answer{.scale = parts[1].is_null() ? "" : parts[1].text()};
  // The official scorer takes null, "" and the number 0 for no answer at all.
  if (value.is_null() || (value.is_text() && value.text().empty()) ||
      (value.is_number() && value.number() == 0)) {
    return answer;
  }
  const std::vector<Json> spans = value.is_list() ? value.items() : std::vector{value};
  answer.numeric = !spans.empty() && spans.front().is_number();
  for (const Json& span : spans) {
    answer.spans.push_back(answer.numeric ? number_text(span) : span.text());
  }
  return answer;
}

tatqa::Answer parse_answer(std::string_view text) {
  const std::optional<Json> json = trim(text).starts_with('[') ? Json::try_parse(text) : std::nullopt;
  if (!json) {
    return parse_free_text(text);
  }
  try {
    const std::vector<Json> parts = json->items();
    const bool has_scale =
        parts.size() == 2 &&
        (!parts[0].is_text() || parts[1].is_null() || (parts[1].is_text() && parts[1].text().empty()) ||
         is_one_of(parts[1].text(), "hundred thousand million billion percent"));
    return has_scale ? read_prediction(*json) : tatqa::Answer{.spans = json->texts()};
  } catch (const InputError&) {
    return parse_free_text(text.substr(text.find('[') + 1, text.rfind(']') - text.find('[') - 1));
  }
}

std::string answer_text(const tatqa::Answer& answer) {
  return trim(join(answer.spans, "; ") + (answer.spans.empty() ? "" : " " + answer.scale));
}

}  // namespace querist::pacific
