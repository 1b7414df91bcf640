#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/io/csv.hpp"
#include "metrics/answers/overlap.hpp"
#include "suites/common/answer_scores.hpp"
#include "suites/common/options.hpp"
#include "suites/common/predictions.hpp"
#include "suites/common/training.hpp"
#include "suites/register.hpp"

namespace querist {
namespace {

constexpr std::string_view kInstructions =
    "Answer the question in a few words. If it has several readings, you may first ask the user which is "
    "meant. "
    "To list several answers, put each on a line of its own; the first counts as your answer.";

constexpr const char* kTrainingFile = "train_light.json";
constexpr const char* kQuestionsFile = "clarifyingqa.csv";

Strings read_aliases(const Json& holder) {
  Strings aliases = holder["answer"].texts();
  if (aliases.empty()) {
    holder["answer"].fail("expected at least one answer");
  }
  return aliases;
}

/// One intent for each reading of one annotation.
void add_readings(const Json& annotation, Task& task) {
  const std::vector<Json> pairs = annotation["qaPairs"].items();
  if (pairs.empty()) {
    annotation["qaPairs"].fail("expected at least one reading");
  }
  Strings wordings;
  Strings questions;
  for (const Json& pair : pairs) {
    questions.push_back(trim(split(wordings.emplace_back(pair["question"].text()), "|").front()));
  }
  // The data has no clarifying question. This one serves the oracle, and is no reference for BLEU.
  const std::string choice = fmt::format(R"(Do you mean "{}" or "{}")", questions.front(), questions.back());
  std::vector<Strings>& readings = task.annotations.emplace_back();
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    readings.push_back(read_aliases(pairs[at]));
    task.intents.push_back({.description = questions[at],
                            .details = {{.text = "I mean: " + questions[at], .question = choice}},
                            .alternatives = wordings,
                            .gold = {.answers = readings.back()}});
  }
}

Task read_task(const Json& item) {
  Task task{.id = item["id"].id(),
            .cluster = item["id"].id(),
            .prompt = {.request = trim(item["question"].text())}};
  Strings single_answers;
  for (const Json& annotation : item["annotations"].items()) {
    const std::string type = annotation["type"].text();
    if (type == "multipleQAs") {
      add_readings(annotation, task);
    } else if (type == "singleAnswer") {
      task.annotations.push_back({read_aliases(annotation)});
      std::ranges::copy(task.annotations.back().front(), std::back_inserter(single_answers));
    } else {
      annotation["type"].fail(
          fmt::format(R"(expected "singleAnswer" or "multipleQAs", found {})", quote(type)));
    }
  }
  if (task.annotations.empty()) {
    item["annotations"].fail("expected at least one annotation");
  }
  if (task.intents.empty()) {
    task.ambiguous = false;
    task.intents = {{.gold = {.answers = single_answers}}};
  } else if (single_answers.empty()) {
    task.ambiguous = true;
  }
  return task;
}

std::vector<Task> read_tasks(const Document& document) {
  std::vector<Task> tasks;
  Json::for_each_record(document, [&](const Json& item) { tasks.push_back(read_task(item)); });
  return tasks;
}

/// ClarifyingQA has human clarifying questions for part of the training split. Users never see them.
void add_reference_questions(const Document& document, std::vector<Task>& tasks) {
  constexpr std::array<std::string_view, 2> kColumns{"id", "clarifyingQuestion"};
  std::map<std::string, std::set<std::string>> questions;
  for_each_csv_row(document, kColumns,
                   [&](const Row& row) { questions[row.fields[0]].insert(row.fields[1]); });
  for (Task& task : tasks) {
    const std::set<std::string>& own = questions[task.id];
    task.reference_questions.assign(own.begin(), own.end());
  }
}

/// A JSON list of strings, or one answer a line.
Strings listed_answers(std::string_view text) {
  const std::optional<Json> json = trim(text).starts_with('[') ? Json::try_parse(text) : std::nullopt;
  if (json && std::ranges::all_of(json->items(), &Json::is_text)) {
    return json->texts();
  }
  Strings lines = split(text, "\n");
  std::erase_if(lines, [](const std::string& line) { return trim(line).empty(); });
  return lines;
}

AnswerScores answer_scores(const Task& task, const Intent& intent, std::string_view text) {
  const Strings answers = listed_answers(text);
  const std::string first = answers.empty() ? "" : answers.front();
  double any_reading = 0;
  double best_list = 0;
  for (const std::vector<Strings>& readings : task.annotations) {
    best_list = std::max(best_list, f1_answer(answers, readings));
    for (const Strings& aliases : readings) {
      any_reading = std::max(any_reading, exact_match(first, aliases));
    }
  }
  AnswerScores scores{{"em", exact_match(first, intent.gold.answers)},
                      {"f1", token_f1(first, intent.gold.answers)},
                      {"em_any", any_reading},
                      {"f1_answer", best_list}};
  if (task.ambiguous == true) {
    scores["f1_answer_multi"] = best_list;
  }
  return scores;
}

/// The official format gives an id a string, a list of strings, or a list of questions with answers.
std::string stored_answer(const Json& prediction) {
  if (!prediction.is_list()) {
    return prediction.text();
  }
  Strings answers;
  for (const Json& item : prediction.items()) {
    answers.push_back(item.is_object() ? plain_answer(item["answer"]) : item.text());
  }
  return json_list(answers);
}

Suite load(DataFiles& files, const Options& /*options*/, const Warn& /*warn*/) {
  Suite suite{.protocol = "ambignq@1",
              .headline = "em",
              .instructions = std::string(kInstructions),
              .tasks = read_tasks(files.read_main())};
  if (files.has_beside(kQuestionsFile)) {
    add_reference_questions(files.read_beside(kQuestionsFile), suite.tasks);
  }
  score_with(suite, answer_scores);
  suite.read_predictions = [](const Document& document) {
    return read_predictions_by_id(document, stored_answer);
  };
  train_on_file(suite, files, kTrainingFile, read_tasks);
  return suite;
}

}  // namespace

SuiteEntry ambignq_suite() {
  return {
      .listing = {.name = "ambignq",
                  .about = "Open-domain questions with several readings",
                  .options = suite_options("0.05")},
      .splits = {{.name = "dev", .files = {"dev_light.json"}}, {.name = "train", .files = {kTrainingFile}}},
      .downloads =
          {{.url = "https://nlp.cs.washington.edu/ambigqa/data/ambignq_light.zip",
            .licence = "AmbigNQ (Min et al. 2020): CC BY-SA 3.0.",
            .files = {{"dev_light.json", "6e8b69a556843bac9836444ab247adceda5168e5118aec3afefe93936533a493"},
                      {kTrainingFile, "c9c34bea8d41cc97bf66e9161fa5fcc771eff91bb7e031894ece3ea7964da1b0"}}},
           {.url = "https://raw.githubusercontent.com/krasheninnikov/clarifyingqa/"
                   "ac40666a8ba8616211589ebd2c29559a46b6d419/data/clarifyingqa.csv",
            .licence = "ClarifyingQA (Krasheninnikov et al.): no licence is stated; its AmbigNQ columns are "
                       "CC BY-SA 3.0.",
            .files = {{kQuestionsFile, "f1fbde25beb48b8ba727a6159ca9ab80a8349e20a6c13a7869998bc5bf9cdcaa"}}}},
      .load = load};
}

}  // namespace querist
