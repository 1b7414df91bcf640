#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "cli/commands.hpp"
#include "harness/io/json.hpp"
#include "harness/models/providers/local_server.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

// The program that holds libtorch takes this one's place, with the arguments as JSON.
Exit train_command(const TrainArguments& arguments) {
  Axes flags = given_flags(arguments.axes, arguments.options);
  if (!arguments.model.empty()) {
    flags["policy"] = {"llm:" + arguments.model};
  }
  Strings axes;
  for (const auto& [flag, values] : flags) {
    axes.push_back(json_text(flag) + ":" + json_list(values));
  }
  const std::string program = models::neural_program();
  const std::string request = fmt::format(
      R"({{"recipe":{},"out":{},"threads":{},"concurrency":{},"max_cost":{},"json":{},"flags":{{{}}}}})",
      json_text(arguments.recipe), json_text(arguments.out), arguments.threads, arguments.concurrency,
      arguments.max_cost ? fmt::to_string(*arguments.max_cost) : "null", arguments.json, join(axes, ","));
  execl(program.c_str(), program.c_str(), "train", request.c_str(), nullptr);
  throw InputError(fmt::format("cannot start {}: {}", program, std::strerror(errno)));
}

}  // namespace querist
