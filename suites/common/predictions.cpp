#include "suites/common/predictions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/hash.hpp"
#include "suites/register.hpp"

namespace querist {
namespace {

std::optional<Json> first_field(const Json& record, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (std::optional<Json> field = record.find(key)) {
      return field;
    }
  }
  return std::nullopt;
}

std::optional<Json> id_field(const Json& record) {
  return first_field(record, {"task", "instance_id", "id"});
}

Player replay(const PlayerRequest& request) {
  const Suite& suite = request.world.suite;
  if (request.world.ask == AskMode::kFixed) {
    throw InputError("stored predictions ask no questions, so they cannot run under --ask fixed");
  }
  const Document document = read_document(request.argument);
  Predictions predictions = suite.read_predictions(document);
  const auto covered = static_cast<std::size_t>(
      std::ranges::count_if(suite.tasks, [&](const Task& task) { return predictions.contains(task.id); }));
  if (covered == 0) {
    throw InputError(
        fmt::format("{}: none of its {} predictions is for a task of this {} data, whose ids look like {}",
                    document.name, predictions.size(), suite.name, quote(suite.tasks.front().id)));
  }
  if (covered < suite.tasks.size()) {
    request.warn(fmt::format("{} covers {} of {} tasks; any other that is run scores 0, as a policy error",
                             document.name, covered, suite.tasks.size()));
  }
  if (covered < predictions.size()) {
    request.warn(fmt::format("{}: {} predictions are for no task of this data", document.name,
                             predictions.size() - covered));
  }
  Digest digest;
  for (const auto& [task, answer] : predictions) {
    digest.add(task).add(answer);
  }
  const auto act = [answers = std::move(predictions)](const Environment& environment) {
    const auto found = answers.find(environment.task().id);
    if (found == answers.end()) {
      throw PolicyError("the file has no prediction for this task");
    }
    return Move::answer(found->second);
  };
  return {.act = act, .identity = "predictions " + digest.hex()};
}

}  // namespace

std::string plain_answer(const Json& prediction) {
  const std::vector<std::string> answers =
      prediction.is_null() ? std::vector<std::string>{} : prediction.texts();
  return answers.empty() ? "" : answers.front();
}

void add_prediction(Predictions& predictions, const std::string& task, const std::string& answer,
                    const Json& source) {
  if (predictions.try_emplace(task, answer).first->second != answer) {
    source.fail(fmt::format("a second, different prediction for the task {}", quote(task)));
  }
}

Predictions read_predictions_by_id(const Document& document, const ToAnswer& to_answer) {
  Predictions predictions;
  Json::for_each_record(document, [&](const Json& record) {
    if (const std::optional<Json> id = id_field(record)) {
      const std::optional<Json> answer = first_field(record, {"prediction", "final_output"});
      add_prediction(predictions, id->id(), to_answer(answer ? *answer : record["answer"]), record);
      return;
    }
    for (const auto& [task, answer] : record.members()) {
      add_prediction(predictions, task, to_answer(answer), answer);
    }
  });
  return predictions;
}

PlayerEntry predictions_player() {
  return {.listing = {.name = "predictions",
                      .about = "Scores stored answers, in the benchmark's own prediction format"},
          .argument = "FILE",
          .make = replay};
}

}  // namespace querist
