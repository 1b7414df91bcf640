#include "harness/models/chat.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/core/errors.hpp"
#include "harness/io/json.hpp"
#include "harness/models/reasoning.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

/// A string, or a list of parts of which only the texts count.
std::string content_of(const Json& message) {
  const std::optional<Json> content = message.find("content");
  if (!content || content->is_text()) {
    return content ? content->text() : "";
  }
  std::string text;
  for (const Json& part : content->items()) {
    text += part["type"].text() == "text" ? part["text"].text() : "";
  }
  return text;
}

std::string text_under(const Json& object, const std::string& key) {
  const std::optional<Json> value = object.find(key);
  return value && value->is_text() ? trim(value->text()) : "";
}

/// Some servers send a call's arguments as an object, and not as text.
std::vector<ToolCall> calls_in(const Json& message) {
  std::vector<ToolCall> calls;
  const std::optional<Json> listed = message.find("tool_calls");
  for (const Json& call : listed ? listed->items() : std::vector<Json>{}) {
    const std::optional<Json> arguments = call["function"].find("arguments");
    const std::string written =
        arguments && !arguments->is_text() ? arguments->dump() : text_under(call["function"], "arguments");
    calls.push_back({.name = text_under(call["function"], "name"), .arguments = written});
  }
  return calls;
}

/// Is 0 where the reply gives no such count.
double reasoning_tokens(Json value) {
  for (const char* key : {"usage", "completion_tokens_details", "reasoning_tokens"}) {
    const std::optional<Json> inner = value.is_object() ? value.find(key) : std::nullopt;
    if (!inner) {
      return 0;
    }
    value = *inner;
  }
  return value.is_number() ? value.number() : 0;
}

std::optional<double> usage_count(const Json& root, const char* key, const char* other_name) {
  const std::optional<Json> usage = root.is_object() ? root.find("usage") : std::nullopt;
  const std::optional<Json> value =
      usage && usage->is_object() ? usage->find(usage->has(key) ? key : other_name) : std::nullopt;
  return value && value->is_number() ? std::optional(value->number()) : std::nullopt;
}

std::optional<Tokens> tokens_in(const Json& root) {
  const std::optional<double> input = usage_count(root, "prompt_tokens", "input_tokens");
  const std::optional<double> output = usage_count(root, "completion_tokens", "output_tokens");
  const std::optional<double> total = usage_count(root, "total_tokens", "");
  if (!input || (!output && !total)) {
    return std::nullopt;
  }
  return Tokens{.input = *input, .output = std::max(output.value_or(0), total.value_or(0) - *input)};
}

SampledTokens sampled_in(const Json& root, bool has_reasoning) {
  const std::optional<Tokens> tokens = tokens_in(root);
  if (!tokens) {
    return {};
  }
  // Some servers count reasoning apart, some only in their total, and some not at all.
  const double only_in_total =
      tokens->output - usage_count(root, "completion_tokens", "output_tokens").value_or(tokens->output);
  const double reasoning = std::max(reasoning_tokens(root), only_in_total);
  return {.total = tokens->output,
          .reasoning = reasoning > 0 || !has_reasoning ? std::optional(reasoning) : std::nullopt};
}

/// A template with thinking off may still leave a few markers with nothing between them.
bool shows_reasoning(const Json& message, const std::string& content, const std::string& kept) {
  constexpr std::size_t kMostMarkers = 4;
  return !text_under(message, "reasoning").empty() || !text_under(message, "reasoning_content").empty() ||
         (kept.size() < content.size() &&
          split_words(content).size() > split_words(kept).size() + kMostMarkers);
}

}  // namespace

std::optional<ChatReply> parse_chat_reply(const std::string& body, const Rules& rules) {
  try {
    const Json root = Json::parse({.text = body});
    const std::vector<Json> choices = root["choices"].items();
    if (choices.empty()) {
      return std::nullopt;
    }
    const std::optional<Json> finish = choices.front().find("finish_reason");
    // Gemini adds its reason to the word, and sends no message.
    if (rules.strict_replies && finish && finish->text().starts_with(kFiltered)) {
      return ChatReply{.finish_reason = std::string(kFiltered)};
    }
    const Json message = choices.front()["message"];
    const std::string content = content_of(message);
    if (finish && (finish->text() == "abort" || finish->text() == "error")) {
      return std::nullopt;
    }
    ChatReply reply{.text = rules.strict_replies ? without_reasoning(content) : without_think_tags(content),
                    .truncated = finish && finish->text() == "length",
                    .finish_reason = finish ? finish->text() : ""};
    reply.has_reasoning = shows_reasoning(message, content, reply.text) || reasoning_tokens(root) > 0;
    reply.sampled = sampled_in(root, reply.has_reasoning);
    if (rules.strict_replies) {
      reply.calls = calls_in(message);
      reply.refusal = text_under(message, "refusal");
    }
    return reply;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<Message> without_empty_system(std::vector<Message> messages) {
  std::erase_if(messages,
                [](const Message& message) { return message.role == "system" && message.content.empty(); });
  return messages;
}

JsonOutput messages_json(const std::vector<Message>& messages) {
  JsonOutput items = JsonOutput::array();
  for (const Message& message : messages) {
    JsonOutput& item = items.emplace_back();
    item["role"] = message.role;
    item["content"] = message.content;
    if (message.call && message.role == "tool") {
      item["tool_call_id"] = message.call->id;
    } else if (message.call) {
      item["tool_calls"].push_back(
          {{"id", message.call->id},
           {"type", "function"},
           {"function", {{"name", message.call->name}, {"arguments", message.call->arguments}}}});
    }
  }
  return items;
}

JsonOutput tools_json(const Tool& tool) {
  const JsonOutput parameters{{"type", "object"},
                              {"properties", {{tool.argument, {{"type", "string"}}}}},
                              {"required", Strings{tool.argument}}};
  const JsonOutput function{{"name", tool.name}, {"description", tool.about}, {"parameters", parameters}};
  return JsonOutput::array({JsonOutput{{"type", "function"}, {"function", function}}});
}

std::optional<Tokens> parse_tokens(const std::string& body) {
  const std::optional<Json> root = Json::try_parse(body);
  return root ? tokens_in(*root) : std::nullopt;
}

std::optional<Json> json_in(const std::string& text) {
  std::optional<Json> object = Json::try_parse(replace_all(replace_all(text, "```json", ""), "```", ""));
  return object && object->is_object() ? object : std::nullopt;
}

std::string object_schema(const std::vector<Field>& fields) {
  Strings names;
  JsonOutput properties = JsonOutput::object();
  for (const auto& [name, schema] : fields) {
    names.push_back(name);
    properties[name] = JsonOutput::parse(schema);
  }
  return compact(
      {{"type", "object"}, {"properties", properties}, {"required", names}, {"additionalProperties", false}});
}

std::string list_schema(const std::string& item) {
  return compact({{"type", "array"}, {"items", JsonOutput::parse(item)}});
}

}  // namespace querist::models
