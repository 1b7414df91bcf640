#include "suites/common/predictions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/hash.hpp"
#include "suites/register.hpp"

namespace querist {
namespace {

std::optional<Json> first_field(const Json& record, std::initializer_list<const char*> keys) {
  const auto* key = std::ranges::find_if(keys, [&](const char* name) { return record.has(name); });
  return key == keys.end() ? std::nullopt : std::optional(record[*key]);
}

/// Beside other fields, "answer" is as likely the gold answer as the prediction.
Json prediction_in(const Json& record) {
  if (std::optional<Json> prediction = first_field(record, {"prediction", "final_output"})) {
    return *prediction;
  }
  if (record.has("dialogue")) {
    record.fail("this is a recorded episode, whose answer depends on its dialogue; use `querist rescore`");
  }
  const bool stands_alone = record.members().size() == (record.has("turn_id") ? 3 : 2);
  return record[stands_alone ? "answer" : "prediction"];
}

Player replay(const PlayerRequest& request) {
  const Suite& suite = request.world.suite;
  if (request.world.ask == AskMode::kFixed) {
    throw UnsupportedTask("stored predictions ask no questions, so they cannot run under --ask fixed");
  }
  const Document document = read_document(request.setup.argument, request.encoding);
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
  if (!suite.predictions_advantage.empty()) {
    request.warn(suite.predictions_advantage);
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
  return {.act = act,
          .identity = "predictions " + digest.hex(),
          .privileged = !suite.predictions_advantage.empty()};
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
    std::vector<std::pair<std::string, Json>> answers;
    if (const std::optional<Json> id = first_field(record, {"task", "instance_id", "id"})) {
      answers.emplace_back(id->id(), prediction_in(record));
    } else {
      answers = record.members();
    }
    for (const auto& [task, answer] : answers) {
      if (!answer.is_null()) {
        add_prediction(predictions, task, to_answer(answer), answer);
      }
    }
  });
  return predictions;
}

PlayerEntry predictions_player() {
  return {.listing = {.name = "predictions",
                      .about = "Scores stored answers, in the benchmark's own prediction format",
                      .argument = "FILE"},
          .make = replay};
}

}  // namespace querist
