#include <fmt/format.h>

#include "metrics/answers/overlap.hpp"
#include "suites/common/answer_scores.hpp"
#include "suites/common/options.hpp"
#include "suites/common/predictions.hpp"
#include "suites/pacific/answer_text.hpp"
#include "suites/pacific/reader.hpp"
#include "suites/register.hpp"

namespace querist {
namespace pacific {
namespace {

constexpr std::string_view kHeadline = "pacific_f1";

constexpr std::string_view kInstructions =
    "Answer the request from the financial table and text. If it is ambiguous, you may first ask the user a "
    "clarifying question. Give the answer alone: words copied from the context, or a number followed by its "
    "scale "
    "(thousand, million, billion or percent). Separate several spans with semicolons.";

constexpr std::string_view kAdvantage =
    "stored PACIFIC answers were made after the user's reply, which a policy has to ask for, so this run is "
    "marked "
    "privileged; --set suite.protocol=turns scores them as the authors do";

/// The official scorer reads `answer`; the other scorers read `text`.
AnswerScores answer_scores(const Gold& gold, const tatqa::Answer& answer, std::string_view text) {
  const tatqa::Answer expected{.spans = gold.answers, .scale = gold.scale};
  const tatqa::Score official = tatqa::score(answer, expected, gold.computed);
  const Strings references{answer_text(expected)};
  const tatqa::Score act = tatqa::compare_strings(text, references.front());
  return {{"pacific_f1", official.f1},
          {"pacific_em", official.em},
          {"act_f1", act.f1},
          {"act_em", act.em},
          {"f1", token_f1(text, references)}};
}

Scores score(const Outcome& outcome, Protocol protocol) {
  const std::vector<Exchange>& dialogue = outcome.episode.dialogue;
  std::optional<std::string> question =
      dialogue.empty() ? std::nullopt : std::optional(dialogue.front().question);
  tatqa::Answer answer = parse_answer(outcome.episode.answer);
  std::string text =
      trim(outcome.episode.answer).starts_with('[') ? answer_text(answer) : outcome.episode.answer;
  if (protocol == Protocol::kTurns) {
    // Turn by turn, a question is the output. A stored prediction can only show that by its question mark.
    if (question) {
      text = *question;
      answer = {.spans = {text}};
    } else if (answer.spans.size() == 1 && trim(answer.spans.front()).ends_with('?')) {
      question = answer.spans.front();
    }
  }
  Scores scores = with_asking(answer_scores(outcome.intent.gold, answer, text), std::string(kHeadline),
                              outcome, question);
  if (protocol == Protocol::kTurns) {
    scores.values["questions"] = question ? 1 : 0;
  }
  return scores;
}

std::string best_answer(const Task& /*task*/, const Intent& intent, const std::vector<std::size_t>& told) {
  if (told.size() < intent.details.size()) {
    return "unknown";
  }
  const Gold& gold = intent.gold;
  const std::string text = answer_text({.spans = gold.answers, .scale = gold.scale});
  const bool reads_back = answer_scores(gold, parse_answer(text), text).at("pacific_em") == 1;
  return reads_back ? text : fmt::format("[{},\"{}\"]", json_list(gold.answers), gold.scale);
}

/// An official pair stays JSON, so that nothing of it is lost on the way to the scorer.
std::string stored_answer(const Json& prediction) {
  if (prediction.is_text()) {
    return prediction.text();
  }
  const tatqa::Answer answer = read_prediction(prediction);
  const bool could_pass_for_two_spans = prediction.items().front().is_text();
  return could_pass_for_two_spans
             ? fmt::format("[{},{}]", json_list(answer.spans), prediction.items().back().dump())
             : prediction.dump();
}

Suite load(DataFiles& files, const Options& options, const Warn& /*warn*/) {
  const Protocol protocol = options.text("protocol") == "turns" ? Protocol::kTurns : Protocol::kInteractive;
  return {.protocol = protocol == Protocol::kTurns ? "pacific-turns@1" : "pacific@1",
          .headline = std::string(kHeadline),
          .instructions = std::string(kInstructions),
          .tasks = read_tasks(files.read_main(), protocol),
          .ask_ends_episode = protocol == Protocol::kTurns,
          .score = [protocol](const Outcome& outcome) { return score(outcome, protocol); },
          .best_answer = best_answer,
          .read_predictions =
              [](const Document& document) { return read_predictions_by_id(document, stored_answer); },
          .predictions_advantage = protocol == Protocol::kTurns ? "" : std::string(kAdvantage)};
}

Download official(const std::string& name, std::string sha256) {
  return {.url =
              "https://raw.githubusercontent.com/dengyang17/PACIFIC/66a52ad4fd9eb7ad71e82a5c0bfb1de226366827/"
              "data/pacific/" +
              name,
          .licence = "PACIFIC (Deng et al. 2022): MIT. It builds on TAT-QA (Zhu et al. 2021): CC BY 4.0.",
          .files = {{.name = name, .sha256 = std::move(sha256)}}};
}

}  // namespace
}  // namespace pacific

SuiteEntry pacific_suite() {
  return {.listing = {.name = "pacific",
                      .about = "Conversations over financial tables and text",
                      .options = suite_options(
                          "0.05", {{.name = "protocol",
                                    .fallback = "interactive",
                                    .about = "turns scores every turn with gold history, as the authors do",
                                    .choices = {"interactive", "turns"}}})},
          .splits = {{.name = "validation", .files = {"validation.json"}},
                     {.name = "train", .files = {"train.json"}}},
          .downloads = {pacific::official("validation.json",
                                          "a5769b1a2d638e4cc1bc83f6d823361bc2fbae2a4438cdb594ff2bf1b5576781"),
                        pacific::official("train.json", "")},
          .load = pacific::load};
}

}  // namespace querist
