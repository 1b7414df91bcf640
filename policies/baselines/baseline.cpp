#include "policies/baselines/baseline.hpp"

#include <algorithm>

#include "harness/core/replies.hpp"

namespace querist {
namespace baseline {
namespace {

Move follow(const Plan& plan, const View& view) {
  const auto fresh = std::ranges::find_if(plan.questions, [&](const std::string& question) {
    return std::ranges::find(view.dialogue, question, &Exchange::question) == view.dialogue.end();
  });
  if (fresh != plan.questions.end() && (view.must_ask || (view.may_ask && plan.wants_to_ask))) {
    return Move::ask(*fresh);
  }
  return view.must_ask ? Move::ask("Is there anything else?") : Move::answer(plan.answer);
}

Strategy strategy_for(const Briefing& briefing) {
  if (briefing.kind == TaskKind::kDetails) {
    return describe_image;
  }
  if (briefing.kind == TaskKind::kProfile) {
    return elicit_profile(briefing.training());
  }
  return [nearest = nearest_question(briefing.training())](const View& view) {
    if (view.prompt.context.empty()) {
      return nearest(view);
    }
    return view.prompt.context.starts_with('|') ? read_table(view) : read_passage(view);
  };
}

}  // namespace

std::string informative_replies(const View& view) {
  std::string replies;
  for (const Exchange& exchange : view.dialogue) {
    replies += is_informative(exchange.reply) ? exchange.reply + "\n" : "";
  }
  return replies;
}

}  // namespace baseline

PolicyEntry baseline_policy() {
  return {.listing = {.name = "baseline", .about = "Retrieval and rules, with no model"},
          .revision = "baseline@1",
          .make = [](const Briefing& briefing) -> Policy {
            return [strategy = baseline::strategy_for(briefing)](const View& view) {
              return baseline::follow(strategy(view), view);
            };
          }};
}

}  // namespace querist
