#include "harness/plugin/seat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <nlohmann/json.hpp>

#include "harness/core/api_keys.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/json.hpp"
#include "harness/io/json_output.hpp"
#include "harness/models/policy_chat.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::plugins {
namespace {

/// Whether an error's text is Python's for a server that is down or busy, as in "ConnectionError: why".
bool reports_outage(const std::string& error) {
  const std::string type = error.substr(0, error.find(':'));
  const Strings types = split_words(
      "ConnectionError ConnectionRefusedError ConnectionResetError ConnectionAbortedError ConnectError "
      "ConnectTimeout ReadTimeout TimeoutError URLError RemoteDisconnected RemoteProtocolError MaxRetryError "
      "gaierror SSLEOFError RateLimitError InternalServerError");
  return std::ranges::any_of(types, [&](const std::string& known) { return type.ends_with(known); }) ||
         (type.ends_with("HTTPError") &&
          (contains(error, "HTTP Error 5") || contains(error, "Server Error")));
}

/// A plugin that reports a lost connection as its own error, or dies of one, has still met an outage.
Move move_of(const std::function<Response()>& exchange, const Environment& environment,
             const KeyScrubber& scrub, const Warn& warn) {
  Response response;
  try {
    response = exchange();
  } catch (const Fault& fault) {
    if (const std::string last_line = split(trim(fault.last_output), "\n").back();
        reports_outage(last_line)) {
      throw Outage(scrub(last_line));
    }
    throw Fault(fault.what(), scrub(fault.last_output));
  }
  if (response.kind == Response::Kind::kPolicyError || response.kind == Response::Kind::kOutage) {
    response.kind = reports_outage(response.text) ? Response::Kind::kOutage : response.kind;
    response.text = scrub(response.text);
  }
  if (!response.report_fault.empty()) {
    warn(fmt::format("in a reply of the plugin, {}, so it is left out", response.report_fault));
  }
  Move move = response.move(environment.view(), environment.world().rules);
  move.report = std::move(response.report);
  move.sampled.total = move.report.output_tokens;
  if (!move.report.meta.empty()) {
    move.report.meta = scrub(move.report.meta);
    move.report.meta = Json::try_parse(move.report.meta) ? move.report.meta : "";
  }
  return move;
}

/// An option's value as JSON of the same type as its default.
std::string typed_value(const std::string& key, const std::string& value, const std::string& fallback) {
  if (fallback.starts_with('"')) {
    return json_text(value);
  }
  if (fallback == "true" || fallback == "false") {
    return choose(key, lower(value), Strings{"false", "true"}) == 1 ? "true" : "false";
  }
  const std::optional<double> number = parse_number<double>(value);
  const std::optional<std::int64_t> whole = parse_number<std::int64_t>(value);
  const bool needs_whole = parse_number<std::int64_t>(fallback).has_value();
  if (needs_whole ? !whole : !number) {
    throw InputError(fmt::format("{} must be a {}number, as its default {} is, not {}", key,
                                 needs_whole ? "whole " : "", fallback, quote(value)));
  }
  return needs_whole ? fmt::to_string(*whole) : compact(JsonOutput(*number));
}

/// A turn's field "options", with its comma; nothing for a plugin that has none.
std::string options_field(const Hello& hello, const Options& given) {
  std::map<std::string, std::string> values = hello.options;
  Strings keys;
  for (const auto& [name, fallback] : values) {
    keys.push_back(std::string(kOwnOptionPrefix) + name);
  }
  for (const auto& [name, value] : given.values()) {
    if (const std::string key = "policy." + name; key.starts_with(kOwnOptionPrefix)) {
      choose("option of the plugin,", key, keys);
      std::string& json = values.at(key.substr(kOwnOptionPrefix.size()));
      json = typed_value(key, value, json);
    }
  }
  Strings members;
  for (const auto& [name, json] : values) {
    members.push_back(json_text(name) + ":" + json);
  }
  return members.empty() ? "" : fmt::format(R"("options":{{{}}},)", join(members, ","));
}

OptionValues defaults_of(const Hello& hello) {
  OptionValues defaults;
  for (const auto& [name, json] : hello.options) {
    defaults[std::string(kOwnOptionPrefix) + name] =
        json.starts_with('"') ? Json::try_parse(json)->text() : json;
  }
  return defaults;
}

}  // namespace

Player seat(Plugin plugin, const PlayerRequest& request) {
  const models::PromptFile prompt("policy", request.setup.options.text("prompt"));
  const bool chats = plugin.hello.messages;
  const auto act = [exchange = std::move(plugin.exchange), prompt, chats, warn = request.warn,
                    fixed = std::string(request.pads_turns ? kUnknownField : "") +
                            options_field(plugin.hello, request.setup.options),
                    scrub = KeyScrubber(request.setup.argument),
                    turns = std::make_shared<std::atomic<std::int64_t>>()](const Environment& environment) {
    const View& view = environment.view();
    std::string extra = fixed;
    if (chats) {
      extra += "\"messages\":" + models::outside_messages_json(prompt, view) + ",";
    }
    const std::int64_t id = ++*turns;
    return move_of([&] { return exchange(id, turn_message(id, view, extra)); }, environment, scrub, warn);
  };
  const std::string& revision = request.setup.options.text("revision");
  return {.act = act,
          .identity = plugin.files + plugin.hello.identity() +
                      (revision.empty() ? "" : " declared " + json_text(revision)) +
                      (chats ? " prompt " + prompt.checksum() : ""),
          .plugin_slots = plugin.workers * plugin.hello.concurrency,
          .defaults = defaults_of(plugin.hello)};
}

OptionSpec revision_option() {
  return {
      .name = "revision",
      .type = OptionSpec::Type::kText,
      .about =
          "Names the code and weights behind the command; only then is stored work reused without --resume"};
}

OptionSpec prompt_option() {
  return {.name = "prompt",
          .type = OptionSpec::Type::kText,
          .about = "For a plugin that asks for messages: as for llm",
          .operational = true};
}

}  // namespace querist::plugins
