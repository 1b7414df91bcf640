#include "harness/models/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/hash.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/files.hpp"
#include "harness/io/json.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

constexpr std::string_view kOpenAi = "https://api.openai.com/";
constexpr std::string_view kGemini = "https://generativelanguage.googleapis.com/";

std::optional<double> price(const Options& options, const std::string& name) {
  const std::optional<double> amount = parse_number<double>(options.text(name));
  if (!options.text(name).empty() && !(amount >= 0)) {
    throw InputError(fmt::format("{} must be a number, 0 or more, not {}", name, quote(options.text(name))));
  }
  return amount;
}

}  // namespace

std::vector<OptionSpec> model_options(const std::string& max_tokens) {
  using enum OptionSpec::Type;
  return {{.name = "revision",
           .type = kText,
           .about = "Names the served weights; only then are replies reused across runs"},
          {.name = "temperature",
           .type = kAmount,
           .fallback = "0",
           .about = "Always sent, since servers' defaults differ"},
          {.name = "top_p", .type = kAmount, .fallback = "1", .about = "Likewise"},
          {.name = "max_tokens",
           .type = kCount,
           .fallback = max_tokens,
           .about = "The cap on a reply, reasoning included"},
          {.name = "prompt",
           .type = kText,
           .about = "A file to use in place of the built-in prompt",
           .operational = true},
          {.name = "dialect",
           .fallback = "auto",
           .about = "Whose request fields to send; auto goes by the address",
           .choices = {"auto", "openai", "gemini", "other"},
           .operational = true},
          {.name = "api_key_env",
           .type = kText,
           .about = "The environment variable that holds the key",
           .operational = true},
          {.name = "timeout",
           .type = kAmount,
           .fallback = "600",
           .about = "Seconds for a call",
           .operational = true},
          {.name = "retries",
           .type = kCount,
           .fallback = "7",
           .about = "Further tries of a call that may yet pass",
           .operational = true},
          {.name = "input_price", .type = kText, .about = "For a million tokens", .operational = true},
          {.name = "output_price", .type = kText, .about = "For a million tokens", .operational = true}};
}

Model::Address Model::parse_spec(const std::string& spec, const Options& options) {
  const std::size_t at = std::min(spec.find("@http://"), spec.find("@https://"));
  if (at == 0 || at == std::string::npos) {
    throw InputError(
        "a model is written NAME@URL, as in qwen@http://127.0.0.1:8000/v1; serve a checkpoint first, with "
        "vLLM or llama-server");
  }
  const std::string url = spec.substr(at + 1, spec.find_last_not_of('/') - at);
  if (url.find_first_of("@?#") != std::string::npos) {
    throw InputError(
        "a model's address may hold no key, password or query, since it is recorded; use the option "
        "api_key_env");
  }
  Address address{.name = spec.substr(0, at), .base_url = url, .dialect = options.text("dialect")};
  if (address.dialect == "auto" && (url + "/").starts_with(kOpenAi)) {
    address.dialect = "openai";
  } else if (address.dialect == "auto") {
    address.dialect = url.starts_with(kGemini) ? "gemini" : "other";
  }
  return address;
}

// A vendor's usual variable goes to that vendor alone; any other host gets only a key that is named for it.
std::string Model::read_key(const Address& address, const Options& options) {
  std::string variable = options.text("api_key_env");
  if (!variable.empty() && !environment_variable(variable)) {
    // The name is not shown, in case the key itself was given by mistake.
    throw InputError("api_key_env must name an environment variable that is set");
  }
  if (variable.empty() && (address.base_url + "/").starts_with(kOpenAi)) {
    variable = "OPENAI_API_KEY";
  } else if (variable.empty() && address.base_url.starts_with(kGemini)) {
    variable = "GEMINI_API_KEY";
  }
  return trim(environment_variable(variable).value_or(""));
}

Model::Model(std::string role, const std::string& spec, Options options, std::shared_ptr<Calls> calls)
    : role_(std::move(role)),
      options_(std::move(options)),
      address_(parse_spec(spec, options_)),
      calls_(std::move(calls)),
      endpoint_(&calls_->endpoint(address_.base_url)),
      http_(read_key(address_, options_), options_.amount("timeout")) {
  if (options_.count("max_tokens") == 0 ||
      price(options_, "input_price").has_value() != price(options_, "output_price").has_value()) {
    throw InputError(fmt::format("{}.max_tokens must be at least 1, and its prices come as a pair", role_));
  }
}

std::string Model::identity() const {
  return fmt::format("model {} revision {}", json_text(address_.name), json_text(options_.text("revision")));
}

std::string Model::body_with(const std::string& fields) const {
  return fmt::format(R"({{"model":{},{}}})", json_text(address_.name), fields);
}

// Servers ignore or refuse the other name for the cap, and Gemini has refused a seed.
std::string Model::chat_fields(const ChatRequest& request) const {
  std::string fields = fmt::format(
      R"("messages":{},"temperature":{},"top_p":{},"{}":{})", messages_json(request.messages),
      options_.amount("temperature"), options_.amount("top_p"),
      address_.dialect == "openai" ? "max_completion_tokens" : "max_tokens", options_.count("max_tokens"));
  if (address_.dialect != "gemini") {
    fields += fmt::format(R"(,"seed":{})", request.seed);
  }
  if (!request.schema.empty()) {
    fields += fmt::format(
        R"(,"response_format":{{"type":"json_schema","json_schema":{{"name":"reply","strict":true,"schema":{}}}}})",
        request.schema);
  }
  return fields;
}

HttpReply Model::probe(const std::string& route, const std::string& fields) {
  return http_.post(address_.base_url + route, body_with(fields));
}

std::string Model::post(const std::string& key, const std::string& body) {
  try {
    return endpoint_->post(http_, "/chat/completions", body, options_.count("retries"),
                           [](const std::string& text) { return parse_chat_reply(text).has_value(); });
  } catch (const Rejected& rejected) {
    const Strings around = split(rejected.what(), "maximum context length is ");
    const auto context = parse_number<std::size_t>(around.back().substr(0, around.back().find(' ')));
    if (context && *context <= options_.count("max_tokens")) {
      throw InputError(fmt::format(
          "{}.max_tokens leaves no room for any prompt in the model's context of {} tokens; lower it", role_,
          *context));
    }
    // It decides a score, so a replay needs it.
    calls_->keep(key, body, fmt::format(R"({{"rejected":{}}})", json_text(rejected.what())), false);
    throw;
  }
}

ChatReply Model::chat(const ChatRequest& request, const std::function<bool(const ChatReply&)>& usable) {
  const std::string body = body_with(chat_fields(request));
  const std::string key = role_ + ":" + Digest().add(identity()).add(body).add(request.seed).hex();
  const bool reusable = !options_.text("revision").empty();
  std::optional<std::string> kept = calls_->find(key, body, reusable);
  if (!kept) {
    if (calls_->is_offline()) {
      throw Outage(fmt::format("the replayed run made no such call to its {}", role_));
    }
    const std::string fresh = post(key, body);
    ChatReply reply = *parse_chat_reply(fresh);
    account_for(request, reply);
    if (usable && !usable(reply)) {
      return reply;
    }
    kept = calls_->keep(key, body, fresh, reusable && !reply.text.empty());
  }
  if (std::optional<ChatReply> reply = parse_chat_reply(*kept)) {
    return std::move(*reply);
  }
  if (const std::optional<Json> stored = Json::try_parse(*kept); stored && stored->has("rejected")) {
    throw Rejected((*stored)["rejected"].text());
  }
  throw InputError(fmt::format("{}: the reply under the key {} is damaged", kCallsFile, key));
}

void Model::account_for(const ChatRequest& request, const ChatReply& reply) {
  Usage usage{.input_tokens = reply.input_tokens.value_or(0),
              .output_tokens = reply.output_tokens.value_or(0)};
  if (const std::optional<double> input_price = price(options_, "input_price");
      input_price && reply.input_tokens && reply.output_tokens) {
    usage.cost = ((*input_price * usage.input_tokens) +
                  (price(options_, "output_price").value_or(0) * usage.output_tokens)) /
                 1e6;
  }
  calls_->add_usage(role_, usage);

  // No tokenizer packs several words into a token. Ollama cuts a long prompt and still says 200.
  double words = 0;
  for (const Message& message : request.messages) {
    words += static_cast<double>(split_words(message.content).size());
  }
  if (words > 2000 && usage.input_tokens > 0 && usage.input_tokens < 0.75 * words) {
    calls_->warn()(
        fmt::format("the {}'s server counted fewer tokens than its prompt has words, so it may be cutting "
                    "prompts short; raise its context length",
                    role_));
  }
}

}  // namespace querist::models
