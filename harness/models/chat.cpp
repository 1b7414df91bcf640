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
    reply.has_reasoning =
        reply.text != trim(content) || message.find("reasoning") || message.find("reasoning_content");

    return reply;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

JsonOutput messages_json(const std::vector<Message>& messages) {
  JsonOutput items = JsonOutput::array();
  for (const Message& message : messages) {
    JsonOutput& item = items.emplace_back();
    item["role"] = message.role;
    item["content"] = message.content;
  }
  return items;
}

std::optional<Tokens> parse_tokens(const std::string& body) {
  const std::optional<Json> root = Json::try_parse(body);
  const std::optional<Json> usage = root && root->is_object() ? root->find("usage") : std::nullopt;
  const auto count = [&](const char* key, const char* other_name) -> std::optional<double> {
    const std::optional<Json> value =
        usage && usage->is_object() ? usage->find(usage->has(key) ? key : other_name) : std::nullopt;
    return value && value->is_number() ? std::optional(value->number()) : std::nullopt;
  };
  const std::optional<double> input = count("prompt_tokens", "input_tokens");
  const std::optional<double> output = count("completion_tokens", "output_tokens");
  const std::optional<double> total = count("total_tokens", "");
  if (!input || (!output && !total)) {
    return std::nullopt;
  }
  return Tokens{.input = *input, .output = std::max(output.value_or(0), total.value_or(0) - *input)};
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
