#include "policies/baselines/baseline.hpp"

namespace querist {
namespace baseline {
namespace {

Strategy strategy_for(const PolicySetup& policy_setup) {
  if (policy_setup.kind != TaskKind::kProfile && policy_setup.setup.options.text("order") != "funnel") {
    throw UnsupportedTask(
        "policy.order arranges a profile's entries, so it applies only to suites such as movielens");
  }
  if (policy_setup.kind == TaskKind::kDetails) {
    return describe_image;
  }
  if (policy_setup.kind == TaskKind::kProfile) {
    return elicit_profile(policy_setup.training(), policy_setup.setup.options.text("order"));
  }
  return [nearest = nearest_question(policy_setup.training())](const View& view) {
    if (view.prompt.context.empty()) {
      return nearest(view);
    }
    return view.prompt.context.starts_with('|') ? read_table(view) : read_passage(view);
  };
}

}  // namespace

}  // namespace baseline

PolicyEntry baseline_policy() {
  return {.listing = {.name = "baseline",
                      .about = "Retrieval and rules, with no model",
                      .options = {{.name = "order",
                                   .fallback = "funnel",
                                   .about = "A profile's entries: funnel (general first), random or reverse",
                                   .choices = {"funnel", "random", "reverse"}}}},
          .revision = "baseline@1",
          .make = [](const PolicySetup& policy_setup) {
            return baseline::follow(baseline::strategy_for(policy_setup));
          }};
}

}  // namespace querist
