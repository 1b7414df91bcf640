#include "harness/models/reasoning.hpp"

#include <array>
#include <catch2/catch_test_macros.hpp>

#include "harness/core/random.hpp"
#include "harness/io/surrogates.hpp"
#include "harness/models/chat.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

/// Model-written, in the shapes that vLLM's and SGLang's reasoning parsers and llama.cpp's templates give.
constexpr auto kRepliesWithReasoning = std::to_array<std::string_view>({
    "<think>SECRET</think>Orange.",
    "SECRET</think>\n\n<response>\nOrange.\n</response>",
    "<think>\nSECRET\n</think>\n<answer>\nOrange.\n</answer>",
    "<think:opensource>SECRET</think:opensource>Orange.",
    "<seed:think>SECRET</seed:think>Orange.",
    "<longcat_think>SECRET</longcat_think>Orange.",
    "<ifm|think_fast>SECRET</ifm|think_fast>Orange.",
    "<Reasoning>SECRET</Reasoning>Orange.",
    "[THINK]SECRET[/THINK]Orange.",
    "◁think▷SECRET◁/think▷Orange.",
    "<|START_THINKING|>SECRET<|END_THINKING|><|START_TEXT|>Orange.<|END_TEXT|>",
    "<|plamo:begin_think:plamo|>SECRET<|plamo:end_think:plamo|>Orange.",
    "SECRET<|think:end|>Orange.",
    "<|think|>SECRET<|end|><|begin|>assistant<|content|>Orange.",
    "<|channel|>analysis<|message|>SECRET<|end|><|start|>assistant<|channel|>final<|message|>Orange.<|return|"
    ">",
    "<|channel|>analysis<|message|>SECRET<|end|><|start|>assistant<|channel|>final "
    "<|constrain|>JSON<|message|>Orange.",
    "analysisSECRETassistantfinalOrange.",
    "<|channel>thought\nSECRET<channel|>Orange.<turn|>",
    "<|open|>think<|sep|>SECRET<|close|>think<|sep|><|open|>response<|sep|>Orange.<|close|>response<|sep|><|"
    "close|>message<|sep|>",
    "<|inner_prefix|>SECRET<|inner_suffix|>Orange.",
    "[unused16]SECRET[unused17]Orange.",
    "to=self<|message|>SECRET<|eom|><|start|>assistant to=user<|message|>Orange.<|eot|>",
    "<|content_thinking|>SECRET<|end_message|><|message_model|><|content_text|>Orange.<|end_message|>",
    "/think\nSECRET<|im_end|>\n<|im_start|>assistant\nOrange.",
    "Here is my thought process: SECRET Here's my response: Orange.",
    "Here are my reasoning steps:\nSECRET\n[BEGIN FINAL RESPONSE]\nOrange.\n[END FINAL RESPONSE]\n<|end|>",
});

}  // namespace

TEST_CASE("Only the answer is left of each family's reply") {
  for (const std::string_view reply : kRepliesWithReasoning) {
    CAPTURE(reply);
    CHECK(without_reasoning(reply) == "Orange.");
    CHECK(without_reasoning("\n " + std::string(reply) + "\n") == "Orange.");
  }
}

TEST_CASE("Reasoning that never ends leaves nothing") {
  for (const std::string_view reply : kRepliesWithReasoning) {
    CAPTURE(reply);
    // Without an opening mark, only the server's word that the reply was cut can tell.
    if (const std::size_t at = reply.find("SECRET"); at > 0 && !reply.starts_with("analysis")) {
      CHECK(without_reasoning(reply.substr(0, at + 6)).empty());
    }
  }
  CHECK((has_unmarked_reasoning("thought\nSECRET.Orange.") && !has_unmarked_reasoning("thought so")));
}

TEST_CASE("Reasoning that quotes any family's marks does not get out") {
  Random random("reasoning");
  const auto any_reply = [&] {
    return std::string(kRepliesWithReasoning.at(random.below(kRepliesWithReasoning.size())));
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string reply = replace_all(any_reply(), "SECRET", "SECRET " + any_reply() + " SECRET");
    CAPTURE(reply);
    CHECK_FALSE(contains(without_reasoning(reply), "SECRET"));
  }
}

TEST_CASE("Ordinary text is no reasoning") {
  for (const char* text :
       {"[thinking] Hm, orange.", "I think <b>orange</b>", "a < think and b > c", "analysis of variance",
        "My response: yes", "[1] and [END]", "x<|im_end|>", "<rethinking>", "é<[◁"}) {
    CHECK(without_reasoning(text) == text);
  }
}

TEST_CASE("A run of format 1 is replayed with only the tags that it dropped") {
  const std::string body = R"({"choices":[{"message":{"content":"<think>a</think>[THINK]b[/THINK]c"}}]})";
  CHECK(parse_chat_reply(body)->text == "c");
  CHECK(parse_chat_reply(body, {.strict_replies = false})->text == "[THINK]b[/THINK]c");
}

TEST_CASE("Half a character becomes U+FFFD, and no other escape changes") {
  CHECK(without_lone_surrogates(R"(a\ud83d b\uDE00\ud83d\ud83d\ude00\ud83d)") ==
        R"(a\ufffd b\ufffd\ufffd\ud83d\ude00\ufffd)");
  for (const char* text : {R"(\\ud83d)", R"(\u00e9\n)", R"(\ud8)", "\\"}) {
    CHECK(without_lone_surrogates(text) == text);
  }
}

}  // namespace querist::models
