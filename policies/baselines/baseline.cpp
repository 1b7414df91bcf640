#include "policies/baselines/baseline.hpp"

namespace querist {
namespace baseline {
namespace {

Strategy strategy_for(const Briefing& briefing) {
  if (briefing.kind != TaskKind::kProfile && briefing.setup.options.text("order") != "funnel") {
    throw Unsuited(
        "policy.order arranges a profile's entries, so it applies only to suites such as movielens");
  }
  if (briefing.kind == TaskKind::kDetails) {
    return describe_image;
  }
  if (briefing.kind == TaskKind::kProfile) {
    return elicit_profile(briefing.training(), briefing.setup.options.text("order"));
  }
  return [nearest = nearest_question(briefing.training())](const View& view) {
    if (view.prompt.context.empty()) {
      return nearest(view);
    }
    return view.prompt.context.starts_with('|') ? read_table(view) : read_passage(view);
  };
}

}  // namespace

}  // namespace baseline

PolicyEntry baseline_policy() {
  return {
      .listing = {.name = "baseline",
                  .about = "Retrieval and rules, with no model",
                  .options = {{.name = "order",
                               .fallback = "funnel",
                               .about = "A profile's entries: funnel (general first), random or reverse",
                               .choices = {"funnel", "random", "reverse"}}}},
      .revision = "baseline@1",
      .make = [](const Briefing& briefing) { return baseline::follow(baseline::strategy_for(briefing)); }};
}

}  // namespace querist
