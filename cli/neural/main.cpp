#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "cli/guard.hpp"
#include "harness/io/json.hpp"
#include "library/built_in.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/neural/model/runtime.hpp"
#include "policies/neural/server.hpp"
#include "training/train_recipes.hpp"

namespace querist {
namespace {

JsonOutput training_json(const TrainingResult& result) {
  JsonOutput curve = JsonOutput::array();
  for (const auto& [step, value] : result.curve) {
    curve.push_back({{"step", step}, {"value", plain_number(value)}});
  }
  return {{"checkpoint", result.checkpoint.string()},
          {"recipe", result.method},
          {"steps", result.steps},
          {"chosen_step", result.chosen_step},
          {"tasks", result.tasks},
          {"validation_tasks", result.validation_tasks},
          {"metric", result.metric},
          {"validation", curve}};
}

std::string training_text(const TrainingResult& result) {
  std::string text =
      fmt::format("{}: step {} of {} by the {} recipe, trained on {} tasks and validated on {}\n",
                  result.checkpoint.string(), result.chosen_step, result.steps, result.method, result.tasks,
                  result.validation_tasks);
  for (const auto& [step, value] : result.curve) {
    text += fmt::format("  step {:<6} {} {:.4f}{}\n", step, result.metric, value,
                        step == result.chosen_step ? "  chosen" : "");
  }
  return text;
}

/// Takes the arguments as cli/train.cpp passes them on.
void train_and_print(const Json& arguments) {
  const std::optional<Json> limit = arguments.find("max_cost");
  TrainRequest request{.recipe = arguments["recipe"].text(),
                       .out = arguments["out"].text(),
                       .threads = static_cast<int>(arguments["threads"].integer()),
                       .concurrency = static_cast<int>(arguments["concurrency"].integer()),
                       .max_cost = limit ? std::optional(limit->number()) : std::nullopt};
  for (const auto& [flag, values] : arguments["flags"].members()) {
    request.flags[flag] = values.texts();
  }
  JsonOutput trainings = JsonOutput::array();
  std::string text;
  for (const TrainingResult& result : train_recipes(built_in_catalogs(), request, console_observer())) {
    trainings.push_back(training_json(result));
    text += training_text(result);
  }
  print(arguments["json"].boolean() ? one_line({{"trainings", trainings}}) : text);
}

}  // namespace

}  // namespace querist

// The part of Querist that needs libtorch. `querist` starts it; its arguments are no public interface.
int main(int argc, char** argv) {
  using namespace querist;
  return guarded([&] {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 2 && words.front() == "train") {
      train_and_print(Json::parse({.name = "the arguments", .text = words.back()}));
    } else if (words.size() == 1 && words.front() == "serve") {
      neural::start_runtime(0);
      neural::serve();
    } else {
      throw InputError("this program is started by `querist train` and `querist run`");
    }
    return Exit::kDone;
  });
}
