#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/rules.hpp"
#include "harness/io/json.hpp"
#include "harness/io/json_output.hpp"

// The requests and replies of OpenAI's chat protocol, which every provider is spoken to in.
namespace querist::models {

struct Message {
  std::string role;
  std::string content;
};

struct ChatRequest {
  std::vector<Message> messages;
  /// Differs between repeats, so that each gets a call of its own.
  std::uint32_t seed = 0;
  /// A JSON schema for the reply, or nothing. The server may ignore it.
  std::string schema;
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
  bool has_reasoning = false;
  bool truncated = false;
  /// As the server gave it; empty where it gave none.
  std::string finish_reason;
};

/// Returns nothing for a body that is no chat completion, or one that the server cut off or aborted.
std::optional<ChatReply> parse_chat_reply(const std::string& body, const Rules& rules = {});

JsonOutput messages_json(const std::vector<Message>& messages);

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
