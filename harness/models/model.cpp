#include "harness/models/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/checkpoints/checkpoint.hpp"
#include "harness/core/hash.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/files.hpp"
#include "harness/io/json.hpp"
#include "harness/models/control_tokens.hpp"
#include "harness/models/local_server.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

constexpr std::string_view kFiltered = "content_filter";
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

std::vector<OptionSpec> server_options() {
  using enum OptionSpec::Type;
  return {{.name = "revision",
           .type = kText,
           .about = "Names the served weights; only then are replies reused across runs. A checkpoint's is "
                    "its content"},
          {.name = "device",
           .type = kText,
           .fallback = "auto",
           .about = "Where a checkpoint runs: cpu, cuda or cuda:N",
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

OptionSpec prompt_option() {
  return {.name = "prompt",
          .type = OptionSpec::Type::kText,
          .about = "A file to use in place of the built-in prompt",
          .operational = true};
}

std::vector<OptionSpec> model_options(const std::string& max_tokens) {
  using enum OptionSpec::Type;
  std::vector<OptionSpec> options{{.name = "temperature",
                                   .type = kAmount,
                                   .fallback = "0",
                                   .about = "Always sent, since servers' defaults differ"},
                                  {.name = "top_p", .type = kAmount, .fallback = "1", .about = "Likewise"},
                                  {.name = "max_tokens",
                                   .type = kCount,
                                   .fallback = max_tokens,
                                   .about = "The cap on a reply, reasoning included"},
                                  {.name = "thinking",
                                   .fallback = "default",
                                   .about = "The chat template's switch, as Qwen3 has one",
                                   .choices = {"default", "on", "off"}},
                                  prompt_option()};
  std::ranges::copy(server_options(), std::back_inserter(options));
  return options;
}

Model::Address Model::parse_spec(const std::string& spec, const Options& options) {
  if (checkpoints::is_local(spec)) {
    return {.name = "checkpoint", .dialect = "other"};
  }
  const std::size_t at = std::min(spec.find("@http://"), spec.find("@https://"));
  if (at == 0 || at == std::string::npos) {
    throw InputError("a served model is written NAME@URL, as in qwen@http://127.0.0.1:8000/v1");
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
std::string Model::read_key() const {
  std::string variable = options_.text("api_key_env");
  if (!variable.empty() && !environment_variable(variable)) {
    // The name is not shown, in case the key itself was given by mistake.
    throw InputError("api_key_env must name an environment variable that is set");
  }
  if (variable.empty() && (address_.base_url + "/").starts_with(kOpenAi)) {
    variable = "OPENAI_API_KEY";
  } else if (variable.empty() && address_.base_url.starts_with(kGemini)) {
    variable = "GEMINI_API_KEY";
  }
  return trim(environment_variable(variable).value_or(""));
}

Model::Model(std::string role, const std::string& spec, Options options, std::shared_ptr<Calls> calls)
    : role_(std::move(role)),
      options_(std::move(options)),
      address_(parse_spec(spec, options_)),
      calls_(std::move(calls)),
      revision_(options_.text("revision")) {
  if (!checkpoints::is_local(spec)) {
    endpoint_ = &calls_->endpoint(address_.base_url);
  } else if (revision_.empty() || revision_.starts_with("sha256:")) {
    revision_ = revision_.empty() ? checkpoints::locate(spec, calls_->warn()).identity : revision_;
    local_ = &calls_->local_server(spec, revision_, options_.text("device"));
    if (options_.values().contains("max_tokens")) {
      local_->expect_chats();
    }
  } else {
    throw InputError(fmt::format("a checkpoint's revision is its content; leave out {}.revision", role_));
  }
  if (token_cap() == 0 ||
      price(options_, "input_price").has_value() != price(options_, "output_price").has_value()) {
    throw InputError(fmt::format("{}.max_tokens must be at least 1, and its prices come as a pair", role_));
  }
  calls_->enrol(role_, price(options_, "input_price").has_value());
}

Http& Model::http() {
  const std::scoped_lock guard(mutex_);
  return http_ ? *http_ : http_.emplace(read_key(), options_.amount("timeout"));
}

std::size_t Model::token_cap() const {
  return options_.values().contains("max_tokens") ? options_.count("max_tokens") : 1;
}

std::string Model::identity() const {
  return fmt::format("model {} revision {}", json_text(address_.name), json_text(revision_));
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
  if (const std::string& thinking = options_.text("thinking"); thinking != "default") {
    fields += fmt::format(R"(,"chat_template_kwargs":{{"enable_thinking":{}}})", thinking == "on");
  }
  if (!request.schema.empty()) {
    fields += fmt::format(
        R"(,"response_format":{{"type":"json_schema","json_schema":{{"name":"reply","strict":true,"schema":{}}}}})",
        request.schema);
  }
  return fields;
}

HttpReply Model::probe(const std::string& route, const std::string& fields) {
  if (local_ != nullptr) {
    return {.status = 200, .body = local_->post(route, body_with(fields))};
  }
  return http().post(address_.base_url + route, body_with(fields));
}

std::string Model::as_plain_text(std::string_view text) const {
  return reads_control_tokens() ? without_control_tokens(text) : std::string(text);
}

View Model::with_plain_questions(View view) const {
  return reads_control_tokens() ? without_control_tokens(std::move(view)) : view;
}

Model::Posted Model::post(const Call& call, const std::string& body) {
  calls_->permit_call(role_);
  std::string reply = local_ != nullptr ? local_->post(call.route, body)
                                        : endpoint_->post(http(), call.route, body, options_.count("retries"),
                                                          [&](const std::string& text) {
                                                            return call.worth(text) != CachePolicy::kBroken;
                                                          });
  const std::optional<Tokens> tokens = parse_tokens(reply);
  account_for(tokens);
  return {.reply = std::move(reply), .tokens = tokens};
}

void Model::check_prompt_was_whole(const Call& call, double tokens) {
  const auto recount = [&](const std::string& prefix) -> std::optional<double> {
    try {
      const std::optional<Tokens> counted = post(call, body_with(call.fields_behind(prefix))).tokens;
      return counted ? std::optional(counted->input) : std::nullopt;
    } catch (const Rejected&) {
      return std::nullopt;
    }
  };
  if (call.fields_behind ? cut_prompts_.was_cut(call.input, tokens, recount)
                         : has_more_words_than_tokens(call.input, tokens)) {
    throw Outage(fmt::format(
        "the {}'s server is cutting prompts short, to {} tokens; raise its context length", role_, tokens));
  }
}

std::string Model::ask_server(const Call& call, const std::string& key, const std::string& body) {
  try {
    Posted posted = post(call, body);
    if (posted.tokens && !is_checkpoint()) {
      check_prompt_was_whole(call, posted.tokens->input);
    }
    return std::move(posted.reply);
  } catch (const Rejected& rejected) {
    const Strings around = split(rejected.what(), "maximum context length is ");
    const auto context = parse_number<std::size_t>(around.back().substr(0, around.back().find(' ')));
    if (context && *context <= token_cap() && !is_checkpoint()) {
      throw InputError(fmt::format(
          "{}.max_tokens leaves no room for any prompt in the model's context of {} tokens; lower it", role_,
          *context));
    }
    // It decides a score, so a replay needs it.
    calls_->keep(key, body, fmt::format(R"({{"rejected":{}}})", json_text(rejected.what())));
    throw;
  }
}

SpotCheck& Model::spot_check_of(const std::string& origin) {
  const std::scoped_lock guard(mutex_);
  return spot_checks_[origin];
}

std::string Model::obtain(const Call& call, const std::string& key, const std::string& body) {
  // A checkpoint's replies hang on the device's precision too, which its revision does not name.
  const bool uses_cache = !revision_.empty() && !is_checkpoint();
  const std::optional<CachedReply> cached = uses_cache ? calls_->find_cached(key) : std::nullopt;
  std::optional<std::string> fresh;
  const auto agrees_with_server = [&] {
    const bool agrees = replies_agree(cached->body, fresh.emplace(ask_server(call, key, body)));
    if (!agrees) {
      calls_->warn()(fmt::format(
          "the {}'s server no longer gives the replies that an earlier run cached under the revision {}, so "
          "those are not reused; if its weights have changed, give it a new revision",
          role_, quote(revision_)));
    }
    return agrees;
  };
  if (cached &&
      !has_more_words_than_tokens(call.input, parse_tokens(cached->body).value_or(Tokens{}).input) &&
      spot_check_of(cached->origin).trusts_cache(agrees_with_server)) {
    calls_->count_reuse(role_);
    return calls_->keep(key, body, cached->body);
  }
  const std::string reply = fresh ? *fresh : ask_server(call, key, body);
  const CachePolicy worth = call.worth(reply);
  if (uses_cache && worth == CachePolicy::kEveryRun) {
    calls_->add_to_cache(key, body, reply);
  }
  return worth == CachePolicy::kUnusable ? reply : calls_->keep(key, body, reply);
}

std::optional<std::string> Model::call(const Call& call) {
  constexpr double kBytesInToken = 4;
  if (calls_->is_dry_run()) {
    account_for(Tokens{.input = std::ceil(static_cast<double>(call.input.size()) / kBytesInToken),
                       .output = static_cast<double>(token_cap())});
    return std::nullopt;
  }
  const std::string body = body_with(call.fields);
  const std::string key = role_ + ":" + Digest().add(identity()).add(body).add(call.seed).hex();
  std::optional<std::string> kept = calls_->find(key);
  if (!kept) {
    kept = obtain(call, key, body);
  }
  if (kept->starts_with(R"({"rejected":)")) {
    throw Rejected(Json::parse({.name = kCallsFile, .text = *kept})["rejected"].text());
  }
  if (call.worth(*kept) == CachePolicy::kBroken) {
    throw InputError(fmt::format("{}: the reply under the key {} is damaged", kCallsFile, key));
  }
  return kept;
}

// Some servers give no reason for the end of a reply, and some have their own words for the cap.
ChatReply Model::checked_ending(ChatReply reply, const std::string& body) const {
  if (!calls_->rules().strict_replies) {
    reply.truncated = reply.truncated && (role_ != "policy" || reply.text.empty());
    reply.finish_reason.clear();
  } else if (reply.finish_reason.empty()) {
    reply.truncated = parse_tokens(body).value_or(Tokens{}).output >= static_cast<double>(token_cap());
  } else {
    reply.truncated = is_one_of(lower(reply.finish_reason), "length max_tokens model_length");
  }
  return reply;
}

ChatReply Model::chat(const ChatRequest& request, const std::function<bool(const ChatReply&)>& usable) {
  // One body is looked at several times, and parsed once.
  std::string parsed;
  std::optional<ChatReply> reply;
  const auto worth = [&](const std::string& body) {
    if (body != parsed) {
      reply = parse_chat_reply(parsed = body);
      reply = reply ? std::optional(checked_ending(*reply, body)) : std::nullopt;
    }
    if (!reply || reply->finish_reason == kFiltered || (usable && !usable(*reply))) {
      return reply ? CachePolicy::kUnusable : CachePolicy::kBroken;
    }
    return reply->text.empty() ? CachePolicy::kOwnRun : CachePolicy::kEveryRun;
  };
  std::string input;
  for (const Message& message : request.messages) {
    input += message.content + "\n";
  }
  const auto fields_behind = [&](const std::string& prefix) {
    ChatRequest longer = request;
    longer.messages.front().content.insert(0, prefix);
    return chat_fields(longer);
  };
  const std::optional<std::string> body = call({.route = "/chat/completions",
                                                .fields = chat_fields(request),
                                                .seed = request.seed,
                                                .worth = worth,
                                                .input = input,
                                                .fields_behind = fields_behind});
  if (body && reply->finish_reason == kFiltered) {
    throw Outage(fmt::format("the server's content filter cut off the {}'s reply", role_));
  }
  return body ? *reply : ChatReply{.text = request.stand_in};
}

void Model::account_for(const std::optional<Tokens>& tokens) {
  Usage usage{.tokens = tokens};
  if (const std::optional<double> input_price = price(options_, "input_price")) {
    const double output_price = price(options_, "output_price").value_or(0);
    if (tokens) {
      usage.cost = ((*input_price * tokens->input) + (output_price * tokens->output)) / 1e6;
    } else if (*input_price + output_price == 0) {
      usage.cost = 0;
    }
  }
  calls_->add_usage(role_, usage);
}

}  // namespace querist::models
