#include "simulators/human_user.hpp"

#include <fmt/format.h>

#include <istream>
#include <ostream>

#include "harness/core/numbers.hpp"
#include "harness/core/replies.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/free_text.hpp"
#include "simulators/scripted/scripted_user.hpp"

namespace querist {
namespace {

constexpr std::string_view kHelp =
    "Reply in your own words, or type: /N to give item N as it stands; Enter for no preference;\n"
    "/stop to answer no more about this task; /quit to end the sitting, which the same command resumes.\n";

std::string statement(const Intent& intent, std::size_t at) {
  return intent.kind == TaskKind::kProfile ? scripted::state_entry(intent, at).text : intent.details[at].text;
}

std::string briefing(const Conversation& conversation) {
  const Prompt& prompt = conversation.prompt;
  const Intent& intent = conversation.intent;
  std::string text = "\n--- A new task ---\n";
  text += prompt.context.empty() || intent.kind == TaskKind::kProfile ? "" : prompt.context + "\n\n";
  for (const PastTurn& turn : prompt.history) {
    text += fmt::format("Earlier you asked: {}\n  and were told: {}\n", turn.question, turn.answer);
  }
  text += fmt::format("You asked: {}\n", prompt.request);
  if (intent.details.empty()) {
    return text + "You meant just that, and have nothing to add.\n" + std::string(kHelp);
  }
  text += "What you have in mind:\n";
  for (std::size_t at = 0; at < intent.details.size(); ++at) {
    const Detail& detail = intent.details[at];
    // A bare "Yes" means nothing without the question that it answered.
    const bool needs_question = intent.kind == TaskKind::kAnswer && intent.description.empty();
    text += fmt::format("  /{} {}{}{}\n", at + 1, needs_question ? "(" + detail.question + ") " : "",
                        statement(intent, at), detail.hidden ? "" : " (said already)");
  }
  if (intent.kind == TaskKind::kAnswer && !intent.description.empty()) {
    text += fmt::format("In full: {}\n", intent.description);
  }
  return text + std::string(kHelp);
}

/// A policy's question must not be able to steer the terminal.
void show(std::ostream& screen, std::string_view text) {
  std::u32string letters = decode(text);
  std::erase_if(letters, [](char32_t letter) { return letter != '\n' && is_control(letter); });
  screen << encode(letters) << std::flush;
}

Reply interview(std::istream& keyboard, std::ostream& screen, const Conversation& conversation,
                std::string_view question) {
  if (conversation.dialogue.empty()) {
    show(screen, briefing(conversation));
  }
  show(screen, fmt::format("\nThe assistant asks: {}\n", question));
  const std::size_t count = conversation.intent.details.size();
  for (std::string line;
       screen << "> " << std::flush, std::getline(keyboard, line) && trim(line) != "/quit";) {
    const std::string typed = trim(encode(decode(line)));
    if (typed.empty()) {
      return {.text = std::string(kNoPreference)};
    }
    if (!typed.starts_with('/')) {
      return {.text = typed, .details = details_in(conversation, question, typed)};
    }
    if (typed == "/stop") {
      return {.walks_away = true};
    }
    if (const auto number = parse_number<std::size_t>(typed.substr(1)); number >= 1U && number <= count) {
      return {.text = statement(conversation.intent, *number - 1), .details = {*number - 1}};
    }
    show(screen, kHelp);
  }
  throw Interrupted("the participant ended the sitting");
}

}  // namespace

SimulatorEntry<User> human_user(std::istream& keyboard, std::ostream& screen) {
  return {.listing = {.name = "human",
                      .about = "A person at the terminal, who sees the intent",
                      .options = {{.name = "participant",
                                   .type = OptionSpec::Type::kText,
                                   .fallback = "anonymous",
                                   .about = "A label to cluster by"}}},
          .revision = "1",
          .make = [&keyboard, &screen](const Setup&) -> User {
            return [&keyboard, &screen](const Conversation& conversation, std::string_view question) {
              return interview(keyboard, screen, conversation, question);
            };
          },
          .interactive = true};
}

}  // namespace querist
