#include "suites/common/plain_qa.hpp"

#include "metrics/answers/overlap.hpp"
#include "suites/common/answer_scores.hpp"

namespace querist {

Task plain_task(const std::string& id, const std::string& question, std::vector<std::string> answers) {
  return {.id = id,
          .cluster = id,
          .prompt = {.request = question},
          .intents = {{.gold = {.answers = std::move(answers)}}},
          .ambiguous = false};
}

Suite plain_suite(std::string protocol, std::vector<Task> tasks, Normalizer normalizer) {
  Suite suite{.protocol = std::move(protocol),
              .headline = "em",
              .instructions =
                  "Answer the question in a few words. If it has several readings, you may first ask the "
                  "user which is meant.",
              .tasks = std::move(tasks)};
  score_with(suite, [normalizer](const Task&, const Intent& intent, std::string_view answer) {
    return AnswerScores{{"em", exact_match(answer, intent.gold.answers, normalizer)},
                        {"f1", token_f1(answer, intent.gold.answers, normalizer)}};
  });
  return suite;
}

}  // namespace querist
