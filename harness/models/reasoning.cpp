#include "harness/models/reasoning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

// Most families use a pair of tags with a telling name, which `reasoning_tags` finds. These tables have the
// others, as vLLM's and SGLang's reasoning parsers know them.

/// All that stands before one of these is reasoning.
constexpr auto kEnds = std::to_array<std::string_view>(
    {"<channel|>", "<|close|>think<|sep|>", "<|inner_suffix|>", "[unused17]", "to=user<|message|>",
     "<|content_text|>", "<|content|>", "[BEGIN FINAL RESPONSE]"});

/// All that follows one of these is reasoning, unless an end comes after it.
constexpr auto kStarts = std::to_array<std::string_view>(
    {"<|channel>", "<|channel|>", "<|open|>think", "<|inner_prefix|>", "[unused16]", "to=self<|message|>"});

/// Ends that may be ordinary words, and so count only in a reply that opens in that way.
constexpr auto kInWords = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"analysis", "assistantfinal"},
     {"commentary", "assistantfinal"},
     {"assistant", "assistantfinal"},
     {"Here is my thought process:", "my response:"},
     {"Here's my thought process:", "my response:"},
     {"/think\n", "<|im_start|>assistant"}});

/// A reply that opens with one of these is reasoning, until an end comes.
constexpr auto kOpeningWords =
    std::to_array<std::string_view>({"Here is my thought process:", "Here's my thought process:",
                                     "Here are my reasoning steps:", "/think\n"});

constexpr auto kWrappers = std::to_array<std::string_view>({"<answer>",
                                                            "</answer>",
                                                            "<response>",
                                                            "</response>",
                                                            "<|START_TEXT|>",
                                                            "<|END_TEXT|>",
                                                            "<|START_RESPONSE|>",
                                                            "<|END_RESPONSE|>",
                                                            "<|open|>response<|sep|>",
                                                            "<|close|>response<|sep|>",
                                                            "<|close|>message<|sep|>",
                                                            "<|begin_of_solution|>",
                                                            "<|end_of_solution|>",
                                                            "[END FINAL RESPONSE]",
                                                            "<|return|>",
                                                            "<|end|>",
                                                            "<|eot|>",
                                                            "<|end_message|>",
                                                            "<|content_model_end_sampling|>",
                                                            "<turn|>"});

struct Tag {
  std::size_t start = 0;
  std::size_t end = 0;
  bool closes = false;
};

/// For a tag's name such as "/seed:think" or "|START_THINKING|", whether it closes reasoning or opens it.
/// Returns nothing for a name that is not about reasoning.
std::optional<bool> closes_reasoning(std::string_view name) {
  std::string letters = lower(name);
  std::ranges::replace_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  const Strings words = split_words(letters);
  const auto has = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](const std::string& word) { return is_one_of(word, list); });
  };
  if (!has("think thinking thought thoughts reasoning scratchpad")) {
    return std::nullopt;
  }
  return contains(name, "/") || has("end");
}

/// Square brackets count only around capitals, since "[thinking]" may be a stage direction.
bool can_name_tag(std::string_view name, std::string_view bracket) {
  return std::ranges::none_of(name, [&](char letter) {
    return letter <= ' ' || letter == bracket.front() || (bracket == "[" && letter >= 'a' && letter <= 'z');
  });
}

/// Returns the tags in the text's order.
std::vector<Tag> reasoning_tags(std::string_view text) {
  constexpr std::size_t kLongestName = 48;
  std::vector<Tag> tags;
  for (const auto& [left, right] :
       {std::pair<std::string_view, std::string_view>{"<", ">"}, {"[", "]"}, {"◁", "▷"}}) {
    for (std::size_t start = text.find(left); start != std::string_view::npos;
         start = text.find(left, start + 1)) {
      const std::string_view after = text.substr(start + left.size(), kLongestName);
      const std::string_view name = after.substr(0, after.find(right));
      if (name.size() == after.size() || !can_name_tag(name, left)) {
        continue;
      }
      if (const std::optional<bool> closes = closes_reasoning(name)) {
        tags.push_back(
            {.start = start, .end = start + left.size() + name.size() + right.size(), .closes = *closes});
      }
    }
  }
  std::ranges::sort(tags, {}, &Tag::start);
  return tags;
}

/// Returns 0 where the text lacks the mark.
std::size_t end_of_last(std::string_view text, std::string_view mark) {
  const std::size_t start = text.rfind(mark);
  return start == std::string_view::npos ? 0 : start + mark.size();
}

std::string without_wrappers(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  for (std::size_t before = std::string_view::npos; text.size() < before;) {
    before = text.size();
    text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
    text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
    for (const std::string_view wrapper : kWrappers) {
      text.remove_prefix(text.starts_with(wrapper) ? wrapper.size() : 0);
      text.remove_suffix(text.ends_with(wrapper) ? wrapper.size() : 0);
    }
  }
  return trim(text);
}

}  // namespace

std::string without_reasoning(std::string_view text) {
  const std::string whole = trim(text);
  const std::vector<Tag> tags = reasoning_tags(whole);
  std::size_t from = 0;
  for (const Tag& tag : tags) {
    from = tag.closes ? tag.end : from;
  }
  for (const std::string_view mark : kEnds) {
    from = std::max(from, end_of_last(whole, mark));
  }
  // Harmony may name a format between the final channel and its message.
  if (const std::size_t channel = end_of_last(whole, "<|channel|>final"); channel > 0) {
    constexpr std::string_view kMessage = "<|message|>";
    const std::size_t message = whole.find(kMessage, channel);
    from = std::max(from, message == std::string::npos ? channel : message + kMessage.size());
  }
  for (const auto& [opening, closing] : kInWords) {
    if (whole.starts_with(opening)) {
      from = std::max(from, end_of_last(whole, closing));
    }
  }
  const auto opens_whole = [&](std::string_view opening) { return whole.starts_with(opening); };
  if (from == 0 && std::ranges::any_of(kOpeningWords, opens_whole)) {
    return "";
  }
  std::size_t to = whole.size();
  for (const Tag& tag : tags) {
    to = tag.start >= from ? std::min(to, tag.start) : to;
  }
  for (const std::string_view mark : kStarts) {
    to = std::min(to, whole.find(mark, from));
  }
  return without_wrappers(std::string_view(whole).substr(from, to - from));
}

// Gemma 4 leaves this word where a server strips its special tokens.
bool has_unmarked_reasoning(std::string_view text) { return trim(text).starts_with("thought\n"); }

std::string without_think_tags(std::string_view text) {
  for (const std::string_view tag : {"think", "thinking", "thought"}) {
    const std::string close = fmt::format("</{}>", tag);
    if (const std::size_t end = text.rfind(close); end != std::string_view::npos) {
      text.remove_prefix(end + close.size());
    }
    text = text.substr(0, text.find(fmt::format("<{}>", tag)));
  }
  return trim(text);
}

}  // namespace querist::models
