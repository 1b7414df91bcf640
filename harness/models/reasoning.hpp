#pragma once

#include <string>
#include <string_view>

// Takes a model's reasoning out of its reply, where a server has left it in. A user model reasons about its
// hidden intent, so in doubt the text is dropped.
namespace querist::models {

/// What follows the last end of any reasoning, in `<think>A</think>B` or in `A</think>B`, without the tags
/// that some families wrap an answer in. Of reasoning that never ends, as in `<think>A`, nothing is left.
std::string without_reasoning(std::string_view text);

/// Whether the text opens reasoning whose end the server has removed, so that no answer can be told from it.
bool has_unmarked_reasoning(std::string_view text);

/// What runs of format 1 dropped: only `<think>`, `<thinking>` and `<thought>`.
std::string without_think_tags(std::string_view text);

}  // namespace querist::models
