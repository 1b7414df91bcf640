#include "harness/models/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "harness/core/hash.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/json.hpp"
#include "harness/models/control_tokens.hpp"
#include "harness/models/reasoning.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {

Model::Model(std::string role, const std::string& model, Options options, std::shared_ptr<ModelPool> pool)
    : role_(std::move(role)),
      options_(std::move(options)),
      pool_(std::move(pool)),
      provider_(pool_->connect(role_, model, options_)),
      price_(price_of(role_, options_.text("input_price"), options_.text("output_price"))) {
  if (token_cap() == 0) {
    throw InputError(fmt::format("{}.max_tokens must be at least 1", role_));
  }
  pool_->enrol(role_, price_.has_value());
}

std::size_t Model::token_cap() const {
  return options_.values().contains("max_tokens") ? options_.count("max_tokens") : 1;
}

std::string Model::identity() const {
  return fmt::format("model {} revision {}", json_text(provider_.name), json_text(provider_.revision));
}

// These bytes are in the key of every stored reply. Numbers keep fmt's spelling, which the JSON library's
// does not always equal.
std::string Model::body_with(const JsonOutput& fields) const {
  std::string body = R"({"model":)" + json_text(provider_.name);
  for (const auto& [name, value] : fields.items()) {
    body += fmt::format(",{}:{}", json_text(name),
                        value.is_number_float() ? fmt::to_string(value.get<double>()) : compact(value));
  }
  return body + "}";
}

JsonOutput Model::chat_fields(const ChatRequest& request) const {
  constexpr std::size_t kMostFields = 8;
  JsonOutput fields = JsonOutput::object();
  // An ordered object copies all its values, and so the whole prompt, whenever it grows.
  fields.get_ref<JsonOutput::object_t&>().reserve(kMostFields);
  fields["messages"] = messages_json(request.messages);
  fields["temperature"] = options_.amount("temperature");
  fields["top_p"] = options_.amount("top_p");
  fields[provider_.token_cap_field] = options_.count("max_tokens");
  if (provider_.takes_seed) {
    fields["seed"] = request.seed;
  }
  if (const std::string& thinking = options_.text("thinking"); thinking != "default") {
    fields["chat_template_kwargs"] = {{"enable_thinking", thinking == "on"}};
  }
  if (!request.schema.empty()) {
    fields["response_format"] = {
        {"type", "json_schema"},
        {"json_schema",
         {{"name", "reply"}, {"strict", true}, {"schema", JsonOutput::parse(request.schema)}}}};
  }
  return fields;
}

HttpReply Model::probe(const std::string& route, const JsonOutput& fields) const {
  return provider_.probe(route, body_with(fields));
}

std::string Model::as_plain_text(std::string_view text) const {
  return reads_control_tokens() ? without_control_tokens(text) : std::string(text);
}

View Model::with_plain_questions(View view) const {
  return reads_control_tokens() ? without_control_tokens(std::move(view)) : view;
}

Model::Posted Model::post(const Call& call, const std::string& body) {
  pool_->session().permit_call(role_);
  std::string reply = provider_.post(call.route, body, [&](const std::string& text) {
    return call.cache_policy(text) != CachePolicy::kBroken;
  });
  const std::optional<Tokens> tokens = parse_tokens(reply);
  account_for(tokens);
  return {.reply = std::move(reply), .tokens = tokens};
}

void Model::check_prompt_was_whole(const Call& call, double tokens) {
  const auto recount = [&](const std::string& prefix) -> std::optional<double> {
    try {
      const std::optional<Tokens> counted = post(call, call.body_behind(prefix)).tokens;
      return counted ? std::optional(counted->input) : std::nullopt;
    } catch (const Rejected&) {
      return std::nullopt;
    }
  };
  if (call.body_behind ? cut_prompts_.was_cut(call.input, tokens, recount)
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
    pool_->session().keep(key, body, compact({{"rejected", rejected.what()}}));
    throw;
  }
}

SpotCheck& Model::spot_check_of(const std::string& origin) {
  const std::scoped_lock guard(mutex_);
  return spot_checks_[origin];
}

std::string Model::obtain(const Call& call, const std::string& key, const std::string& body) {
  // A checkpoint's replies hang on the device's precision too, which its revision does not name.
  SharedCache* cache =
      !provider_.revision.empty() && !is_checkpoint() ? pool_->session().shared_cache() : nullptr;
  const std::optional<CachedReply> cached = cache != nullptr ? cache->find(key) : std::nullopt;
  std::optional<std::string> fresh;
  const auto agrees_with_server = [&] {
    const bool agrees = replies_agree(cached->body, fresh.emplace(ask_server(call, key, body)));
    if (!agrees) {
      pool_->warn()(fmt::format(
          "the {}'s server no longer gives the replies that an earlier run cached under the revision {}, so "
          "those are not reused; if its weights have changed, give it a new revision",
          role_, quote(provider_.revision)));
    }
    return agrees;
  };
  if (cached &&
      !has_more_words_than_tokens(call.input, parse_tokens(cached->body).value_or(Tokens{}).input) &&
      spot_check_of(cached->origin).trusts_cache(agrees_with_server)) {
    pool_->session().count_reuse(role_);
    return pool_->session().keep(key, body, cached->body);
  }
  const std::string reply = fresh ? *fresh : ask_server(call, key, body);
  const CachePolicy cache_policy = call.cache_policy(reply);
  if (cache != nullptr && cache_policy == CachePolicy::kEveryRun) {
    cache->add(key, body, reply);
  }
  return cache_policy == CachePolicy::kUnusable ? reply : pool_->session().keep(key, body, reply);
}

std::optional<std::string> Model::call(const Call& call, const JsonOutput& fields) {
  constexpr double kBytesInToken = 4;
  if (pool_->session().is_dry_run()) {
    account_for(Tokens{.input = std::ceil(static_cast<double>(call.input.size()) / kBytesInToken),
                       .output = static_cast<double>(token_cap())});
    return std::nullopt;
  }
  const std::string body = body_with(fields);
  const std::string key = role_ + ":" + Digest().add(identity()).add(body).add(call.seed).hex();
  std::optional<std::string> kept = pool_->session().find(key);
  if (!kept) {
    kept = obtain(call, key, body);
  }
  if (kept->starts_with(R"({"rejected":)")) {
    throw Rejected(Json::parse({.name = kCallsFile, .text = *kept})["rejected"].text());
  }
  if (call.cache_policy(*kept) == CachePolicy::kBroken) {
    throw InputError(fmt::format("{}: the reply under the key {} is damaged", kCallsFile, key));
  }
  return kept;
}

// Some servers give no reason for the end of a reply, and some have their own words for the cap.
ChatReply Model::checked_ending(ChatReply reply, const std::string& body) const {
  if (!pool_->rules().strict_replies) {
    reply.truncated = reply.truncated && (role_ != "policy" || reply.text.empty());
    reply.finish_reason.clear();
  } else if (reply.finish_reason.empty()) {
    reply.truncated = parse_tokens(body).value_or(Tokens{}).output >= static_cast<double>(token_cap());
  } else {
    reply.truncated = is_one_of(lower(reply.finish_reason), "length max_tokens model_length");
  }
  // Only a policy has nothing to hide.
  if (pool_->rules().strict_replies && role_ != "policy" && has_unmarked_reasoning(reply.text)) {
    reply.text.clear();
  }
  return reply;
}

ChatReply Model::chat(const ChatRequest& request, const std::function<bool(const ChatReply&)>& usable) {
  // One body is looked at several times, and parsed once.
  std::string parsed;
  std::optional<ChatReply> reply;
  const auto cache_policy = [&](const std::string& body) {
    if (body != parsed) {
      reply = parse_chat_reply(parsed = body, pool_->rules());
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
  const auto body_behind = [&](const std::string& prefix) {
    ChatRequest longer = request;
    longer.messages.front().content.insert(0, prefix);
    return body_with(chat_fields(longer));
  };
  const std::optional<std::string> body = call({.route = "/chat/completions",
                                                .seed = request.seed,
                                                .cache_policy = cache_policy,
                                                .input = input,
                                                .body_behind = body_behind},
                                               chat_fields(request));
  if (body && reply->finish_reason == kFiltered) {
    throw Outage(fmt::format("the server's content filter withheld or cut off the {}'s reply", role_));
  }
  return body ? *reply : ChatReply{.text = request.stand_in};
}

void Model::account_for(const std::optional<Tokens>& tokens) {
  pool_->session().add_usage(role_,
                             {.tokens = tokens, .cost = price_ ? price_->cost_of(tokens) : std::nullopt});
}

}  // namespace querist::models
