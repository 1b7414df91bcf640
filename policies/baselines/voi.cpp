#include "policies/baselines/voi.hpp"

namespace querist {

PolicyEntry voi_policy() {
  return {
      .listing = {.name = "voi",
                  .about = "Asks the question of greatest expected gain, on profiles and descriptions",
                  .options = {{.name = "cost",
                               .type = OptionSpec::Type::kAmount,
                               .fallback = "0.01",
                               .about = "It stops when no question is expected to add this much recovery"}}},
      .revision = "voi@1",
      .make = [](const Briefing& briefing) {
        if (briefing.kind == TaskKind::kAnswer) {
          throw Unsuited(
              "voi works on profiles and descriptions, as in movielens and docci; try baseline here");
        }
        const auto weigh =
            briefing.kind == TaskKind::kProfile ? baseline::weigh_entries : baseline::weigh_details;
        return baseline::follow(weigh(briefing.training(), briefing.setup.options.amount("cost")));
      }};
}

}  // namespace querist
