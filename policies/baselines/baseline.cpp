#include "policies/baselines/baseline.hpp"

namespace querist {
namespace baseline {

Strategy strategy_for(const PolicySetup& policy_setup, const std::string& order) {
  if (order == "best" && !policy_setup.has_hidden_keys) {
    throw UnsupportedTask("policy.order=best chooses among hidden keys, so it applies only to movielens");
  }
  if (policy_setup.kind == TaskKind::kDetails && order == "random") {
    return describe_image_at_random;
  }
  if (policy_setup.kind != TaskKind::kProfile && order != "funnel") {
    throw UnsupportedTask(
        "policy.order arranges a profile's entries, so it applies only to suites such as movielens; random "
        "applies to docci too");
  }
  if (policy_setup.kind == TaskKind::kDetails) {
    return describe_image;
  }
  if (policy_setup.kind == TaskKind::kProfile) {
    return (policy_setup.has_hidden_keys ? elicit_taste : elicit_profile)(policy_setup.training(), order);
  }
  if (policy_setup.kind == TaskKind::kFacts) {
    return gather_facts(policy_setup.training());
  }
  return [nearest = nearest_question(policy_setup.training())](const View& view) {
    if (view.prompt.context.empty()) {
      return nearest(view);
    }
    return view.prompt.context.starts_with('|') ? read_table(view) : read_passage(view);
  };
}

}  // namespace baseline

PolicyEntry baseline_policy() {
  return {.listing = {.name = "baseline",
                      .about = "Retrieval and rules, with no model",
                      .options = {{.name = "order",
                                   .fallback = "funnel",
                                   .about = "A profile's entries: funnel (general first), random, reverse, "
                                            "or the best fixed list. An image's questions: random",
                                   .choices = {"funnel", "random", "reverse", "best"}}}},
          .revision = "baseline@1",
          .make = [](const PolicySetup& policy_setup) {
            return baseline::follow(
                baseline::strategy_for(policy_setup, policy_setup.setup.options.text("order")));
          }};
}

}  // namespace querist
