#include <fmt/format.h>

#include <algorithm>

#include "metrics/answers/overlap.hpp"
#include "suites/common/answer_scores.hpp"
#include "suites/common/options.hpp"
#include "suites/common/predictions.hpp"
#include "suites/common/recovery_scores.hpp"
#include "suites/common/training.hpp"
#include "suites/custom/task_lines.hpp"
#include "suites/register.hpp"

namespace querist {
namespace custom {
namespace {

constexpr const char* kTrainingFile = "train.jsonl";

void set_up(Suite& suite) {
  suite.headline = suite.kind == TaskKind::kAnswer ? "f1" : "recovery";
  suite.read_predictions = [](const Document& document) { return read_predictions_by_id(document); };
  switch (suite.kind) {
    case TaskKind::kAnswer:
      suite.instructions =
          "Answer the request in a few words. If it is ambiguous, you may first ask the user a clarifying "
          "question.";
      score_with(suite, [](const Task&, const Intent& intent, std::string_view answer) {
        return AnswerScores{{"f1", token_f1(answer, intent.gold.answers)},
                            {"em", exact_match(answer, intent.gold.answers)}};
      });
      break;
    case TaskKind::kDetails:
      suite.instructions = fmt::format(
          "The request leaves out details that the user cares about. You may ask about them, one specific "
          "question at a "
          "time. Then describe what the user wants, in full sentences. Only the first {} words are read.",
          kJudgedWords);
      suite.score = score_details;
      suite.best_answer = best_description;
      break;
    case TaskKind::kProfile:
      suite.instructions =
          "The context is the user's profile, with blank entries. You may ask about them, one specific "
          "question at a "
          "time. Then give the whole profile, a line of \"Key: value\" for each entry, with one value each.";
      suite.score = score_profile;
      suite.best_answer = [](const Task&, const Intent& intent, const std::vector<std::size_t>& told) {
        return best_profile({}, intent, told);
      };
      suite.read_predictions = read_profiles;
      break;
  }
}

Suite load(DataFiles& files, const Options& /*options*/, const Warn& warn) {
  TaskFile file = read_task_lines(files.read_main());
  Suite suite{.protocol = fmt::format("custom-{}@1", kKindNames.at(static_cast<std::size_t>(file.kind))),
              .kind = file.kind,
              .tasks = std::move(file.tasks)};
  for (const Task& task : suite.tasks) {
    if (std::ranges::any_of(task.intents,
                            [](const Intent& intent) { return exact_match("", intent.gold.answers) > 0; })) {
      warn(
          fmt::format("task {} has an answer of nothing but articles and punctuation, which scoring drops, "
                      "so an empty answer matches it",
                      quote(task.id)));
    }
  }
  set_up(suite);
  suite.instructions = file.instructions.empty() ? suite.instructions : file.instructions;
  train_on_file(suite, files, kTrainingFile, [kind = file.kind](const Document& document) {
    TaskFile training = read_task_lines(document);
    return training.kind == kind ? std::move(training.tasks) : std::vector<Task>{};
  });
  return suite;
}

}  // namespace
}  // namespace custom

SuiteEntry custom_suite() {
  return {
      .listing = {.name = "custom", .about = "Your own tasks, from --data", .options = suite_options("0.05")},
      .splits = {{.name = "test", .files = {"tasks.jsonl"}},
                 {.name = "train", .files = {custom::kTrainingFile}}},
      .load = custom::load};
}

}  // namespace querist
