#include "harness/models/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "harness/core/hash.hpp"
#include "harness/io/json.hpp"
#include "harness/models/control_tokens.hpp"
#include "harness/models/model_options.hpp"
#include "harness/models/reasoning.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {

Model::Model(std::string role, const std::string& model, Options options, std::shared_ptr<ModelPool> pool)
    : role_(std::move(role)),
      options_(std::move(options)),
      pool_(std::move(pool)),
      link_(role_, options_, pool_->connect(role_, model, options_), *pool_) {
  if (token_cap() == 0) {
    throw InputError(fmt::format("{}.max_tokens must be at least 1", role_));
  }
  if (!is_checkpoint() && options_.values().contains("precision") && !options_.text("precision").empty()) {
    throw InputError(
        fmt::format("{}.precision applies to a checkpoint; a served model's is set on its server", role_));
  }
}

std::size_t Model::token_cap() const {
  return options_.values().contains("max_tokens") ? options_.count("max_tokens") : 1;
}

Tokens Model::most_tokens(const Call& call) const {
  constexpr double kBytesInToken = 4;
  return {.input = std::ceil(static_cast<double>(call.input.size()) / kBytesInToken),
          .output = static_cast<double>(token_cap())};
}

// These bytes are in the key of every stored reply. Numbers keep fmt's spelling, which the JSON library's
// does not always equal.
std::string Model::body_with(const JsonOutput& fields) const {
  std::string body = R"({"model":)" + json_text(link_.provider().name);
  for (const auto& [name, value] : fields.items()) {
    body += fmt::format(",{}:{}", json_text(name),
                        value.is_number_float() ? fmt::to_string(value.get<double>()) : compact(value));
  }
  return body + "}";
}

JsonOutput Model::chat_fields(const ChatRequest& request) const {
  constexpr std::size_t kMostFields = 12;
  JsonOutput fields = JsonOutput::object();
  // An ordered object copies all its values, and so the whole prompt, whenever it grows.
  fields.get_ref<JsonOutput::object_t&>().reserve(kMostFields);
  const bool drops_system =
      pool_->rules().strict_replies &&
      std::ranges::any_of(request.messages, [](const Message& message) { return message.content.empty(); });
  fields["messages"] =
      drops_system ? messages_json(without_empty_system(request.messages)) : messages_json(request.messages);

  fields["temperature"] = options_.amount("temperature");
  fields["top_p"] = options_.amount("top_p");
  fields[link_.provider().token_cap_field] = options_.count("max_tokens");
  if (link_.provider().takes_seed) {
    fields["seed"] = request.seed;
  }
  if (const std::string& thinking = options_.text("thinking"); thinking != "default") {
    fields["chat_template_kwargs"] = {{"enable_thinking", thinking == "on"}};
  }
  if (const std::string& effort = options_.text("reasoning_effort"); !effort.empty()) {
    fields["reasoning_effort"] = effort;
  }
  if (request.tool) {
    fields["tools"] = tools_json(*request.tool);
    if (!request.tool->choice.empty()) {
      fields["tool_choice"] = request.tool->choice;
    }
  }
  if (!request.schema.empty()) {
    fields["response_format"] = {
        {"type", "json_schema"},
        {"json_schema",
         {{"name", "reply"}, {"strict", true}, {"schema", JsonOutput::parse(request.schema)}}}};
  }
  if (!options_.text("extra").empty()) {
    fields.merge_patch(extra_fields(role_, options_));
  }
  return fields;
}

std::string Model::as_plain_text(std::string_view text) const {
  return reads_control_tokens() ? without_control_tokens(text) : std::string(text);
}

View Model::with_plain_questions(View view) const {
  return reads_control_tokens() ? without_control_tokens(std::move(view)) : view;
}

Posted Model::post(const Call& call, const std::string& body) {
  const auto is_whole = [&](const std::string& text) {
    return call.cache_policy(text) != CachePolicy::kBroken;
  };
  return link_.post(call.route, body, is_whole, most_tokens(call));
}

std::optional<double> Model::count_prompt(const Call& call, const std::string& body) {
  try {
    const std::optional<Tokens> counted = post(call, body).tokens;
    return counted ? std::optional(counted->input) : std::nullopt;
  } catch (const Rejected&) {
    return std::nullopt;
  }
}

void Model::check_prompt_was_whole(const Call& call, double tokens) {
  const auto recount = [&](const std::string& prefix) {
    return count_prompt(call, call.body_behind(prefix));
  };
  if (call.body_behind ? cut_prompts_.was_cut(call.input, tokens, recount)
                       : has_more_words_than_tokens(call.input, tokens)) {
    throw Outage(fmt::format(
        "the {}'s server is cutting prompts short, to {} tokens; raise its context length", role_, tokens));
  }
}

Posted Model::ask_server(const Call& call, const std::string& key, const std::string& body) {
  try {
    Posted posted = post(call, body);
    if (posted.tokens && !is_checkpoint()) {
      check_prompt_was_whole(call, posted.tokens->input);
    }
    if (call.offers_tool &&
        dropped_tools_.were_dropped(body, posted.reply, std::bind_front(&Model::count_prompt, this, call))) {
      throw InputError(
          fmt::format("the {0}'s server does not show tools to its model, so it cannot ask by one. Serve it "
                      "with a chat template that has tools, or set {0}.format=chat",
                      role_));
    }
    return posted;
  } catch (const Rejected& rejected) {
    // It decides a score, so a replay needs it.
    pool_->session().keep(key, link_.as_sent(body), compact({{"rejected", rejected.what()}}));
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
      !link_.provider().revision.empty() && !is_checkpoint() ? pool_->session().shared_cache() : nullptr;
  const std::optional<CachedReply> cached = cache != nullptr ? cache->find(key) : std::nullopt;
  std::optional<Posted> fresh;
  const auto agrees_with_server = [&] {
    const bool agrees = replies_agree(cached->body, fresh.emplace(ask_server(call, key, body)).reply);
    if (!agrees) {
      pool_->warn()(fmt::format(
          "the {}'s server no longer gives the replies that an earlier run cached under the revision {}, so "
          "those are not reused; if its weights have changed, give it a new revision",
          role_, quote(link_.provider().revision)));
    }
    return agrees;
  };
  if (cached &&
      !has_more_words_than_tokens(call.input, parse_tokens(cached->body).value_or(Tokens{}).input) &&
      spot_check_of(cached->origin).trusts_cache(agrees_with_server)) {
    pool_->session().count_reuse(role_);
    return pool_->session().keep(key, link_.as_sent(body), cached->body);
  }
  const auto [sent, reply, tokens] = fresh ? *std::move(fresh) : ask_server(call, key, body);
  const CachePolicy cache_policy = call.cache_policy(reply);
  if (cache != nullptr && cache_policy == CachePolicy::kEveryRun) {
    cache->add(key, sent, reply);
  }
  return cache_policy == CachePolicy::kUnusable ? reply : pool_->session().keep(key, sent, reply);
}

std::optional<std::string> Model::call(const Call& call, const JsonOutput& fields) {
  if (pool_->session().is_dry_run()) {
    link_.account_for(most_tokens(call));
    return std::nullopt;
  }
  const std::string body = body_with(fields);
  // The key is of the usual request, so that a replay need not know how its server had that changed.
  Digest request;
  request.add(identity()).add(body).add(call.seed);
  // `rescore` inherits replies, and may change the precision of any role but the policy.
  if (role_ != "policy" && is_in_bf16(options_)) {
    request.add("bf16");
  }
  const std::string key = role_ + ":" + request.hex();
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
    return reply->text.empty() && reply->calls.empty() ? CachePolicy::kOwnRun : CachePolicy::kEveryRun;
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
  const std::optional<std::string> body =
      call({.route = "/chat/completions",
            .seed = request.seed,
            .cache_policy = cache_policy,
            .input = input,
            .body_behind = body_behind,
            .offers_tool = request.tool && request.tool->choice != "none" && !is_checkpoint()},
           chat_fields(request));
  if (body && reply->finish_reason == kFiltered) {
    throw Outage(fmt::format("the server's content filter withheld or cut off the {}'s reply", role_));
  }
  return body ? *reply : ChatReply{.text = request.stand_in};
}

}  // namespace querist::models
