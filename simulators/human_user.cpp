#include "simulators/human_user.hpp"

#include <fmt/format.h>

#include <istream>
#include <ostream>

#include "harness/core/numbers.hpp"
#include "harness/core/replies.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/briefing.hpp"
#include "simulators/free_text.hpp"

namespace querist {
namespace {

constexpr std::string_view kHelp =
    "Reply in your own words, or type: /N to give item N as it stands; Enter for no preference;\n"
    "/stop to answer no more about this task; /quit to end the sitting, which the same command resumes.\n";

std::string briefing_text(const Conversation& conversation) {
  const Briefing briefing = briefing_of(conversation.prompt, conversation.intent);
  std::string text = "\n--- A new task ---\n";
  text += briefing.context.empty() ? "" : briefing.context + "\n\n";
  for (const PastTurn& turn : conversation.prompt.history) {
    text += fmt::format("Earlier you asked: {}\n  and were told: {}\n", turn.question, turn.answer);
  }
  text += fmt::format("You asked: {}\n", conversation.prompt.request);
  if (briefing.items.empty()) {
    return text + "You meant just that, and have nothing to add.\n" + std::string(kHelp);
  }
  text += "What you have in mind:\n";
  for (std::size_t number = 1; const Briefing::Item& item : briefing.items) {
    text += fmt::format("  /{} {}{}\n", number++, item.text, item.is_said ? " (said already)" : "");
  }
  text += briefing.in_full.empty() ? "" : fmt::format("In full: {}\n", briefing.in_full);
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
    show(screen, briefing_text(conversation));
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
      return {.text = statement_of(conversation.intent, *number - 1), .details = {*number - 1}};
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
