#include "simulators/briefing.hpp"

#include "simulators/scripted/scripted_user.hpp"

namespace querist {

std::string statement_of(const Intent& intent, std::size_t position) {
  return intent.kind == TaskKind::kProfile ? scripted::state_entry(intent, position).text
                                           : intent.details[position].text;
}

Briefing briefing_of(const Prompt& prompt, const Intent& intent) {
  const bool is_question = intent.kind == TaskKind::kAnswer;
  Briefing briefing{.context = intent.kind == TaskKind::kProfile ? "" : prompt.context,
                    .in_full = is_question && !intent.details.empty() ? intent.description : ""};
  for (const Detail& detail : intent.details) {
    // A bare "Yes" means nothing without the question that it answered.
    const std::string question =
        is_question && intent.description.empty() ? "(" + detail.question + ") " : "";
    briefing.items.push_back(
        {.text = question + statement_of(intent, briefing.items.size()), .is_said = !detail.hidden});
  }
  return briefing;
}

}  // namespace querist
