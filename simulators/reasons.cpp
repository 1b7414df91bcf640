#include "simulators/reasons.hpp"

#include <fmt/format.h>

#include "harness/core/errors.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// A reason for another result than the stored one would be a false one.
constexpr const char* kUnexplained = "unknown: today's Querist would not give this result";

Strings reasons_of_user(const User& user, const Task& task, const Episode& episode) {
  Strings reasons;
  std::vector<Exchange> dialogue;
  Addressed addressed;
  const Conversation conversation{.prompt = task.prompt,
                                  .intent = task.intents.at(episode.intent),
                                  .dialogue = dialogue,
                                  .addressed = addressed};
  for (const Exchange& exchange : episode.dialogue) {
    // Where a question ends the episode, no user was asked.
    if (exchange.reply.empty()) {
      break;
    }
    const Reply reply = user(conversation, exchange.question);
    reasons.push_back(reply.text == exchange.reply ? reply.why : kUnexplained);
    addressed.push_back(episode.addressed.at(dialogue.size()));
    dialogue.push_back(exchange);
  }
  return reasons;
}

Strings reasons_of_judge(const Judge& judge, const Intent& intent, const Episode& episode) {
  const auto stored = episode.scores.breakdown.find("delivered");
  if (intent.kind != TaskKind::kDetails || episode.status != Status::kOk ||
      stored == episode.scores.breakdown.end()) {
    return {};
  }
  Strings reasons;
  for (const Judgment& judgment : judge(hidden_details(intent), episode.answer)) {
    const bool is_stored =
        reasons.size() < stored->second.size() && judgment.delivered == (stored->second[reasons.size()] > 0);
    reasons.push_back(is_stored ? judgment.why : kUnexplained);
  }
  return reasons;
}

}  // namespace

Reasons reasons_for(const Catalogs& catalogs, const StoredRun& run, const Task& task,
                    const Episode& episode) {
  const Settings& settings = run.manifest.settings;
  const SimulatorEntry<User>& user = catalogs.users.find(settings.user);
  const SimulatorEntry<Judge>& judge = catalogs.judges.find(settings.judge);
  if (!user.explains && !judge.explains) {
    throw InputError(
        fmt::format("{}: only the semantic user and judge give reasons, and this run has {} and {}",
                    run.folder.string(), user.listing.name, judge.listing.name));
  }
  return {.replies = user.explains ? reasons_of_user(user.make({}), task, episode) : Strings{},
          .verdicts = judge.explains
                          ? reasons_of_judge(judge.make({}), task.intents.at(episode.intent), episode)
                          : Strings{}};
}

}  // namespace querist
