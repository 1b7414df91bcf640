#include "harness/models/policy_chat.hpp"

#include <catch2/catch_test_macros.hpp>

#include "harness/core/errors.hpp"
#include "harness/models/reasoning.hpp"

namespace querist {

TEST_CASE("A model's words are read as a question or an answer, however it labels them") {
  const auto read = [](const std::string& text, const View& view = {.may_ask = true}) {
    const Move move = models::parse_move(models::without_reasoning(text), view);
    return (move.kind == Move::Kind::kAsk ? "ask " : "answer ") + move.text;
  };
  for (const char* text :
       {"ASK: Which year?", R"({"question": "Which year?", "answer": "", "clarify": true})",
        R"({"action": "ask", "content": "Which year?"})", "**Question:** \"Which year?\"",
        "Sure!\n- Clarifying question: Which year?\n2019", "Which year?", "ASK: Which year?\nANSWER: 2019",
        "```json\n{\"ask\": \"Which year?\"}\n```"}) {
    CAPTURE(text);
    CHECK(read(text) == "ask Which year?");
  }
  for (const char* text : {"ANSWER: 2019", "**Final answer: 2019**", "2019",
                           R"({"ask": null, "answer": 2019})", "<think>ASK: x?</think>2019"}) {
    CAPTURE(text);
    CHECK(read(text) == "answer 2019");
  }
  CHECK(read("ANSWER:\nFavorite genre: War\nRating style: harsh") ==
        "answer Favorite genre: War\nRating style: harsh");
  CHECK(read("Question: Who won?\nAnswer: Ann", {}) == "answer Ann");
  CHECK(read("Who Framed Roger Rabbit?", {}) == "answer Who Framed Roger Rabbit?");
  CHECK(read("Name the year", {.may_ask = true, .must_ask = true}) == "ask Name the year");
  // A label is believed even where the move is forbidden: that is the policy's error to make.
  CHECK(read("ASK: Which year?", {}) == "ask Which year?");
  CHECK_THROWS_AS(read("ANSWER:"), PolicyError);
  CHECK_THROWS_AS(read("<think>unfinished"), PolicyError);
}

TEST_CASE("Text in a view is not searched for placeholders") {
  const auto messages = models::policy_messages(
      {"policy", ""}, {.prompt = {.context = "{request} {nothing}", .request = "Why?"}});
  CHECK(messages.back().content.starts_with("{request} {nothing}\n\nThe user's request: Why?"));
}

}  // namespace querist
