#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/rules.hpp"
#include "harness/core/view.hpp"
#include "harness/io/json.hpp"
#include "harness/io/json_output.hpp"

// The requests and replies of OpenAI's chat protocol, which every provider is spoken to in.
namespace querist::models {

struct ToolCall {
  /// Ties the tool's result to the call.
  std::string id;
  std::string name;
  /// A JSON object, as text. A model may have written it wrongly.
  std::string arguments;
};

struct Message {
  std::string role;
  std::string content;
  /// The call that an assistant's message makes, or that a message of the role "tool" gives the result of.
  std::optional<ToolCall> call;
};

/// A function that a model may call, with one argument, which is a string.
struct Tool {
  std::string name;
  std::string about;
  std::string argument;
  /// "required" where the model has to call it, "none" where it must not, and else empty.
  std::string choice;
};

struct ChatRequest {
  std::vector<Message> messages;
  /// Differs between repeats, so that each gets a call of its own.
  std::uint32_t seed = 0;
  /// A JSON schema for the reply, or nothing. The server may ignore it.
  std::string schema;
  std::optional<Tool> tool;
  /// The reply in a dry run.
  std::string stand_in;
};

struct Tokens {
  double input = 0;
  /// With any that the server counts only in its total.
  double output = 0;
};

/// The finish_reason of a reply that the server's filter withheld or cut off.
constexpr std::string_view kFiltered = "content_filter";

struct ChatReply {
  /// Without any reasoning.
  std::string text;
  std::vector<ToolCall> calls;
  /// The words in which the model declined, where its server gives those apart from the text.
  std::string refusal;
  /// The model reasoned, whether or not its server shows how.
  bool has_reasoning = false;
  bool truncated = false;
  /// As the server gave it; empty where it gave none.
  std::string finish_reason;
  SampledTokens sampled;
};

/// Returns nothing for a body that is no chat completion, or one that the server cut off or aborted.
std::optional<ChatReply> parse_chat_reply(const std::string& body, const Rules& rules = {});

/// Some servers refuse an empty system message, and others let it displace the model's own.
std::vector<Message> without_empty_system(std::vector<Message> messages);

JsonOutput messages_json(const std::vector<Message>& messages);

/// The request's field "tools".
JsonOutput tools_json(const Tool& tool);

/// What a reply to any route says that it used.
std::optional<Tokens> parse_tokens(const std::string& body);

/// A model's words as one JSON object, perhaps in a code fence.
std::optional<Json> json_in(const std::string& text);
/// A name and its schema.
using Field = std::pair<std::string, std::string>;
/// The schema of an object with exactly these fields.
std::string object_schema(const std::vector<Field>& fields);
std::string list_schema(const std::string& item);

}  // namespace querist::models
