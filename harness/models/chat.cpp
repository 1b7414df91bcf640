#include "harness/models/chat.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/errors.hpp"
#include "harness/io/json.hpp"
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

void read_usage(const Json& usage, ChatReply& reply) {
  const auto count = [&](const char* key) {
    const std::optional<Json> value = usage.find(key);
    return value && value->is_number() ? std::optional(value->number()) : std::nullopt;
  };
  reply.input_tokens = count("prompt_tokens");
  reply.output_tokens = count("completion_tokens");
  if (const std::optional<double> total = count("total_tokens"); total && reply.input_tokens) {
    reply.output_tokens = std::max(reply.output_tokens.value_or(0), *total - *reply.input_tokens);
  }
}

}  // namespace

std::string without_reasoning(std::string_view text) {
  for (const std::string_view tag : {"think", "thinking", "thought"}) {
    const std::string close = fmt::format("</{}>", tag);
    if (const std::size_t end = text.rfind(close); end != std::string_view::npos) {
      text.remove_prefix(end + close.size());
    }
    text = text.substr(0, text.find(fmt::format("<{}>", tag)));
  }
  return trim(text);
}

std::optional<ChatReply> parse_chat_reply(const std::string& body) {
  try {
    const Json root = Json::parse({.text = body});
    const std::vector<Json> choices = root["choices"].items();
    if (choices.empty()) {
      return std::nullopt;
    }
    const Json message = choices.front()["message"];
    const std::string content = content_of(message);
    const std::optional<Json> finish = choices.front().find("finish_reason");
    if (finish && (finish->text() == "abort" || finish->text() == "error")) {
      return std::nullopt;
    }
    ChatReply reply{.text = without_reasoning(content), .truncated = finish && finish->text() == "length"};
    reply.has_reasoning =
        reply.text != trim(content) || message.find("reasoning") || message.find("reasoning_content");
    if (const std::optional<Json> usage = root.find("usage")) {
      read_usage(*usage, reply);
    }
    return reply;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string messages_json(const std::vector<Message>& messages) {
  Strings items;
  for (const Message& message : messages) {
    items.push_back(
        fmt::format(R"({{"role":{},"content":{}}})", json_text(message.role), json_text(message.content)));
  }
  return "[" + join(items, ",") + "]";
}

}  // namespace querist::models
