#include "suites/synthesis/writer.hpp"

#include <algorithm>

#include "harness/models/model_options.hpp"

namespace querist::synthesis {

Writer::Writer(const Setup& setup)
    : model_("writer", setup.argument, setup.options, setup.models),
      prompt_("writer", setup.options.text("prompt")) {}

std::vector<OptionSpec> Writer::options() {
  std::vector<OptionSpec> options = models::model_options("8192");
  // At 0, another try would only repeat the first.
  std::ranges::find(options, "temperature", &OptionSpec::name)->fallback = "0.7";
  return options;
}

void Writer::write(const std::function<std::string()>& ask, const std::string& schema,
                   const std::function<void(const Json&)>& accept) {
  constexpr std::uint32_t kAttempts = 3;
  const auto is_written = [](const models::ChatReply& reply) {
    return !reply.text.empty() || reply.truncated;
  };
  std::string reason;
  for (std::uint32_t attempt = 0; attempt < kAttempts; ++attempt) {
    models::ChatReply reply;
    try {
      reply = model_.chat({.messages = {{"system", prompt_.fill("system")}, {"user", ask()}},
                           .seed = attempt,
                           .schema = schema},
                          is_written);
    } catch (const models::Rejected&) {
      throw Dropped("the prompt is too long for the model");
    }
    if (!is_written(reply)) {
      throw Outage("the writer's reply is empty");
    }
    try {
      const std::optional<Json> object = models::json_in(reply.text);
      if (!object) {
        throw Dropped(reply.truncated ? "the reply ran into writer.max_tokens"
                                      : "the reply is no JSON object");
      }
      accept(*object);
      return;
    } catch (const Dropped& dropped) {
      reason = dropped.what();
    }
  }
  throw Dropped(reason);
}

}  // namespace querist::synthesis
