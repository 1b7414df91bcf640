#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/core/view.hpp"
#include "harness/models/chat.hpp"
#include "harness/models/prompt_file.hpp"

// A view as a chat, and a model's words as a move: for `llm:`, and for plugins that ask for messages.
namespace querist::models {

/// `choice` is the section of the prompt that closes the turn; by default, the one that the view's flags call
/// for.
std::vector<Message> policy_messages(const PromptFile& prompt, const View& view,
                                     const std::string& choice = "");

/// Those messages as JSON, for a model that runs outside Querist. No control token that the policy wrote is
/// left in it.
std::string outside_messages_json(const PromptFile& prompt, const View& view);

/// Takes a reply without its reasoning, and tolerates what small models write. Throws a PolicyError for none.
Move parse_move(std::string_view text, const View& view);

}  // namespace querist::models
