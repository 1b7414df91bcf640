#include "harness/models/doctor.hpp"

#include <nlohmann/json.hpp>

#include "harness/core/spec.hpp"
#include "harness/io/json.hpp"
#include "harness/models/likelihood.hpp"
#include "harness/models/model.hpp"
#include "harness/models/model_options.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

class Doctor {
 public:
  Doctor(const std::string& model, const OptionValues& options, Warn warn)
      : spec_(Spec::of_model(model).argument()), warn_(std::move(warn)) {
    for (const auto& [name, value] : options) {
      options_["model." + name] = value;
    }
    options_["model.retries"] = "1";
  }

  /// Throws where the server cannot chat at all.
  [[nodiscard]] ChatReply greet() const { return model({}).chat(request("Say hello.")); }

  [[nodiscard]] bool counts_tokens() const {
    const Model served = model({{"model.max_tokens", "1"}});
    return parse_tokens(served.probe("/chat/completions", served.chat_fields(request("Hello."))).body)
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
    ChatRequest asked = request("Say hello.");
    asked.schema = object_schema({{"zq", R"({"type":"boolean"})"}});
    const std::optional<ChatReply> reply = chat({}, asked);
    const std::optional<Json> object = reply ? Json::try_parse(reply->text) : std::nullopt;
    return object && object->is_object() && object->has("zq");
  }

  [[nodiscard]] bool scores_prompts() const {
    try {
      Model served = model({});
      check_likelihoods(served);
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
  static ChatRequest request(std::string text, std::uint32_t seed = 0) {
    return {.messages = {{"user", std::move(text)}}, .seed = seed};
  }

  [[nodiscard]] Model model(OptionValues own) const {
    own.insert(options_.begin(), options_.end());
    const auto pool = std::make_shared<ModelPool>(warn_);
    pool->open_session({.mode = CallMode::kUnkept});
    return {"model", spec_, Options("model", model_options("32"), own), pool};
  }

  [[nodiscard]] std::optional<ChatReply> chat(const OptionValues& own, const ChatRequest& asked) const {
    const Model served = model(own);
    return parse_chat_reply(served.probe("/chat/completions", served.chat_fields(asked)).body);
  }

  std::string spec_;
  Warn warn_;
  OptionValues options_;
};

}  // namespace

std::vector<Capability> examine_server(const std::string& model, const OptionValues& options,
                                       const Warn& warn) {
  const Doctor doctor(model, options, warn);
  const ChatReply greeting = doctor.greet();
  return {{"chat", true, "Replies to a chat"},
          {"usage", doctor.counts_tokens(), "Counts tokens, which costs need"},
          {"reasoning", greeting.has_reasoning, "Reasons first, which uses up max_tokens"},
          {"max_tokens", doctor.obeys_cap(), "Stops at the cap, and says so"},
          {"seed", doctor.follows_seed(), "Samples alike under one seed, and not under two"},
          {"json_schema", doctor.enforces_schema(), "Enforces a schema, which helps a judge"},
          {"prompt_logprobs", doctor.scores_prompts(), "Gives a log-probability for each token of a prompt"},
          {"embeddings", doctor.embeds(), "Embeds text"}};
}

}  // namespace querist::models
