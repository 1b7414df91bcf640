#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "cli/guard.hpp"
#include "cli/neural/training_output.hpp"
#include "cli/processes.hpp"
#include "harness/io/json.hpp"
#include "library/built_in.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/neural/model/runtime.hpp"
#include "policies/neural/server.hpp"
#include "training/train_recipes.hpp"

namespace querist {
namespace {

/// Takes the arguments as cli/train.cpp passes them on.
TrainRequest request_in(const Json& arguments) {
  const std::optional<Json> limit = arguments.find("max_cost");
  const Json place = arguments["place"];
  TrainRequest request{.recipe = arguments["recipe"].text(),
                       .out = arguments["out"].text(),
                       .threads = static_cast<int>(arguments["threads"].integer()),
                       .concurrency = static_cast<int>(arguments["concurrency"].integer()),
                       .max_cost = limit ? std::optional(limit->number()) : std::nullopt,
                       .place = {.rank = static_cast<std::size_t>(place["rank"].integer()),
                                 .size = static_cast<std::size_t>(arguments["processes"].integer()),
                                 .local_rank = static_cast<std::size_t>(place["local_rank"].integer()),
                                 .is_under_slurm = place["is_under_slurm"].boolean(),
                                 .spans_machines = place["spans_machines"].boolean(),
                                 .attempt = place["attempt"].text()}};
  for (const auto& [flag, values] : arguments["flags"].members()) {
    request.flags[flag] = values.texts();
  }
  return request;
}

Exit train_and_print(const Json& arguments) {
  const TrainRequest request = request_in(arguments);
  const bool speaks = request.place.rank == 0;
  const Observer observer = speaks ? console_observer() : Observer{};
  const auto print_all = [&](const auto& results) {
    JsonOutput trainings = JsonOutput::array();
    std::string text;
    for (const auto& result : results) {
      trainings.push_back(training_json(result));
      text += training_text(result);
    }
    if (speaks) {
      print(arguments["json"].boolean() ? one_line({{"trainings", trainings}}) : text);
    }
  };
  try {
    arguments["dry_run"].boolean() ? print_all(estimate_recipes(built_in_catalogs(), request, observer.warn))
                                   : print_all(train_recipes(built_in_catalogs(), request, observer));
  } catch (const neural::LostProcess&) {
    if (request.place.is_under_slurm) {
      throw;
    }
    return kLostTeammate;
  }
  return Exit::kDone;
}

}  // namespace

}  // namespace querist

// The part of Querist that needs libtorch. `querist` starts it; its arguments are no public interface.
int main(int argc, char** argv) {
  using namespace querist;
  return guarded([&] {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 2 && words.front() == "train") {
      return train_and_print(Json::parse({.name = "the arguments", .text = words.back()}));
    }
    if (words != std::vector<std::string>{"serve"}) {
      throw InputError("this program is started by `querist train` and `querist run`");
    }
    neural::start_runtime(0);
    neural::serve();
    return Exit::kDone;
  });
}
