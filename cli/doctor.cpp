#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "harness/io/json.hpp"
#include "harness/models/likelihood.hpp"
#include "harness/models/model.hpp"
#include "harness/models/model_options.hpp"
#include "harness/models/prompt_file.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

using models::ChatReply;

class Doctor {
 public:
  explicit Doctor(const DoctorArguments& arguments) : spec_(Spec::of_model(arguments.model).argument()) {
    for (const auto& [axis, values] : given_flags({}, arguments.options)) {
      options_["model." + axis.substr(axis.rfind('.') + 1)] = values.back();
    }
    options_["model.retries"] = "1";
  }

  /// Throws where the server cannot chat at all.
  [[nodiscard]] ChatReply greet() const { return model({}).chat(request("Say hello.")); }

  [[nodiscard]] bool counts_tokens() const {
    const models::Model served = model({{"model.max_tokens", "1"}});
    return models::parse_tokens(served.probe("/chat/completions", served.chat_fields(request("Hello."))).body)
        .has_value();
  }

  [[nodiscard]] bool obeys_cap() const {
    const std::optional<ChatReply> reply =
        chat({{"model.max_tokens", "4"}}, request("Write a long story about the sea."));
    return reply && reply->truncated && split_words(reply->text).size() <= 4;
  }

  [[nodiscard]] bool follows_seed() const {
    const auto sample = [&](std::uint32_t seed) {
      const std::optional<ChatReply> reply =
          chat({{"model.temperature", "1"}}, request("Invent a name for a dragon, and describe it.", seed));
      return reply ? reply->text : "";
    };
    const std::string first = sample(1);
    return !first.empty() && first == sample(1) && first != sample(2);
  }

  /// The prompt does not mention the schema, so only a server that enforces it can meet it.
  [[nodiscard]] bool enforces_schema() const {
    models::ChatRequest asked = request("Say hello.");
    asked.schema = models::object_schema({{"zq", R"({"type":"boolean"})"}});
    const std::optional<ChatReply> reply = chat({}, asked);
    const std::optional<Json> object = reply ? Json::try_parse(reply->text) : std::nullopt;
    return object && object->is_object() && object->has("zq");
  }

  [[nodiscard]] bool scores_prompts() const {
    try {
      models::Model served = model({});
      models::check_likelihoods(served);
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  [[nodiscard]] bool embeds() const {
    const JsonOutput reply =
        JsonOutput::parse(model({}).probe("/embeddings", {{"input", Strings{"hello"}}}).body, nullptr, false);
    const JsonOutput::json_pointer first("/data/0/embedding/0");
    return reply.is_object() && reply.contains(first) && reply.at(first).is_number();
  }

 private:
  static models::ChatRequest request(std::string text, std::uint32_t seed = 0) {
    return {.messages = {{"user", std::move(text)}}, .seed = seed};
  }

  [[nodiscard]] models::Model model(OptionValues own) const {
    own.insert(options_.begin(), options_.end());
    const auto pool = std::make_shared<models::ModelPool>(make_warner());
    pool->open_session({.mode = models::CallMode::kUnkept});
    return {"model", spec_, Options("model", models::model_options("32"), own), pool};
  }

  [[nodiscard]] std::optional<ChatReply> chat(const OptionValues& own,
                                              const models::ChatRequest& asked) const {
    const models::Model served = model(own);
    return models::parse_chat_reply(served.probe("/chat/completions", served.chat_fields(asked)).body);
  }

  std::string spec_;
  OptionValues options_;
};

}  // namespace

Exit doctor_command(const DoctorArguments& arguments) {
  const Doctor doctor(arguments);
  const ChatReply greeting = doctor.greet();
  const std::vector<std::tuple<std::string, bool, std::string>> findings{
      {"chat", true, "Replies to a chat"},
      {"usage", doctor.counts_tokens(), "Counts tokens, which costs need"},
      {"reasoning", greeting.has_reasoning, "Reasons first, which uses up max_tokens"},
      {"max_tokens", doctor.obeys_cap(), "Stops at the cap, and says so"},
      {"seed", doctor.follows_seed(), "Samples alike under one seed, and not under two"},
      {"json_schema", doctor.enforces_schema(), "Enforces a schema, which helps a judge"},
      {"prompt_logprobs", doctor.scores_prompts(), "Gives a log-probability for each token of a prompt"},
      {"embeddings", doctor.embeds(), "Embeds text"}};
  JsonOutput json = JsonOutput::object();
  std::vector<Strings> rows;
  for (const auto& [name, holds, about] : findings) {
    json[name] = holds;
    rows.push_back({name, holds ? "yes" : "no", about});
  }
  print(arguments.json ? pretty(json) : aligned(rows));
  return Exit::kDone;
}

Exit prompt_command(const PromptArguments& arguments) {
  print(models::built_in_prompt(arguments.role));
  return Exit::kDone;
}

}  // namespace querist
