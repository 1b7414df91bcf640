#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
};

struct ChatReply {
  /// Without any reasoning.
  std::string text;
  bool has_reasoning = false;
  bool truncated = false;
  std::optional<double> input_tokens;
  /// With any that the server counts only in its total.
  std::optional<double> output_tokens;
};

/// None for a body that is no chat completion, or one that the server cut off or aborted.
std::optional<ChatReply> parse_chat_reply(const std::string& body);

/// What follows the reasoning in `<think>A</think>B` and in `A</think>B`. Of `<think>A`, nothing.
std::string without_reasoning(std::string_view text);

std::string messages_json(const std::vector<Message>& messages);

}  // namespace querist::models
