#include "harness/models/policy_chat.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "harness/core/errors.hpp"
#include "harness/io/json.hpp"
#include "harness/models/control_tokens.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

std::optional<Move::Kind> kind_named(const std::string& label) {
  Strings words;
  for (const Word& word : words_of(label)) {
    words.push_back(word.text);
  }
  const std::string name = join(words, "_");
  if (is_one_of(name, "ask question clarify clarification clarifying_question")) {
    return Move::Kind::kAsk;
  }
  return is_one_of(name, "answer final_answer my_answer") ? std::optional(Move::Kind::kAnswer) : std::nullopt;
}

std::string unwrapped(std::string_view text) {
  std::string bare = trim(text);
  // What is left of "**ANSWER:** x" and of "**ANSWER: x**".
  bare = trim(bare.substr(bare.starts_with("**") ? 2 : 0));
  bare.resize(bare.size() - (bare.ends_with("**") ? 2 : 0));
  const bool quoted = bare.size() > 1 && bare.front() == '"' && bare.find('"', 1) == bare.size() - 1;
  return quoted ? bare.substr(1, bare.size() - 2) : bare;
}

/// {"ask": "..."}, or {"action": "ask", "content": "..."}. Empty fields and flags say nothing.
std::vector<Move> json_moves(const std::string& text) {
  const std::optional<Json> object = Json::try_parse(text);
  if (!object || !object->is_object()) {
    return {};
  }
  const std::optional<Json> action = object->find("action");
  std::vector<Move> moves;
  for (const auto& [key, value] : object->members()) {
    const bool is_payload = action && action->is_text() && is_one_of(key, "content text");
    const std::optional<Move::Kind> kind = kind_named(is_payload ? action->text() : key);
    const std::string said = value.is_text() ? trim(value.text()) : value.dump();
    if (kind && !said.empty() && (value.is_text() || !is_one_of(said, "null true false"))) {
      moves.push_back({.kind = *kind, .text = said});
    }
  }
  return moves;
}

/// Each line that starts with a label, with the lines up to the next.
std::vector<Move> labelled_moves(const std::string& text) {
  std::vector<Move> moves;
  for (const std::string& line : split(text, "\n")) {
    const std::size_t colon = line.find(':');
    if (const std::optional<Move::Kind> kind =
            colon == std::string::npos ? std::nullopt : kind_named(line.substr(0, colon))) {
      moves.push_back({.kind = *kind, .text = line.substr(colon + 1)});
    } else if (!moves.empty()) {
      moves.back().text += "\n" + line;
    }
  }
  return moves;
}

std::string without_fence(const std::string& text) {
  const std::size_t start = text.find('\n');
  const bool fenced = text.starts_with("```") && text.ends_with("```") && start != std::string::npos;
  return fenced ? trim(text.substr(start, text.size() - 3 - start)) : text;
}

}  // namespace

std::vector<Message> policy_messages(const PromptFile& prompt, const View& view, const std::string& choice) {
  std::string history;
  for (const PastTurn& turn : view.prompt.history) {
    history += prompt.fill("history", {{"question", turn.question}, {"answer", turn.answer}}) + "\n";
  }
  std::string dialogue;
  for (const Exchange& exchange : view.dialogue) {
    dialogue += prompt.fill(exchange.question.empty() ? "reply_alone" : "exchange",
                            {{"question", exchange.question}, {"reply", exchange.reply}}) +
                "\n";
  }
  const std::string asking = view.must_ask ? "must_ask" : "may_ask";
  const std::string usual = view.may_ask ? asking : "must_answer";
  return {{.role = "system", .content = prompt.fill("system", {{"instructions", view.instructions}})},
          {.role = "user",
           .content = prompt.fill(
               "turn", {{"context", view.prompt.context.empty() ? "" : view.prompt.context + "\n\n"},
                        {"history", history},
                        {"request", view.prompt.request},
                        {"dialogue", dialogue},
                        {"choice", prompt.fill(choice.empty() ? usual : choice)}})}};
}

std::string outside_messages_json(const PromptFile& prompt, const View& view) {
  return compact(messages_json(policy_messages(prompt, without_control_tokens(view))));
}

Move parse_move(std::string_view text, const View& view) {
  const std::string said = without_fence(trim(text));
  if (said.empty()) {
    throw PolicyError("the model wrote nothing, apart from any reasoning");
  }
  std::vector<Move> moves = json_moves(said);
  moves = moves.empty() ? labelled_moves(said) : moves;
  // A model that goes on to play both sides means its first move, unless only the other is allowed.
  const auto allowed = std::ranges::find_if(
      moves, [&](const Move& move) { return move.kind == Move::Kind::kAsk ? view.may_ask : !view.must_ask; });
  const bool reads_as_question = trim(split(said, "\n").front()).ends_with('?') || said.ends_with('?');
  Move move{
      .kind = view.must_ask || (view.may_ask && reads_as_question) ? Move::Kind::kAsk : Move::Kind::kAnswer,
      .text = said};
  if (!moves.empty()) {
    move = allowed == moves.end() ? moves.front() : *allowed;
  }
  move.text = unwrapped(move.text);
  if (move.text.empty()) {
    throw PolicyError("the model wrote a label and nothing after it");
  }
  if (const std::size_t mark = move.text.find("?\n");
      move.kind == Move::Kind::kAsk && mark != std::string::npos) {
    move.text.resize(mark + 1);
  }
  return move;
}

}  // namespace querist::models
