#include <fmt/format.h>

#include <algorithm>

#include "harness/core/random.hpp"
#include "harness/text/profile.hpp"
#include "policies/baselines/baseline.hpp"

namespace querist::baseline {

Strategy elicit_profile(const std::vector<Example>& examples, const std::string& order) {
  std::vector<Profile> profiles;
  profiles.reserve(examples.size());
  for (const Example& example : examples) {
    profiles.push_back(parse_template(example.answer));
  }
  return [commonest = commonest_values(profiles), order](const View& view) {
    Profile profile = fill_profile(parse_template(view.prompt.context), informative_replies(view));
    Plan plan{.wants_to_ask = true};
    for (ProfileEntry& entry : profile) {
      if (entry.value.empty()) {
        plan.questions.push_back(question_about_entry(entry.key));
        entry.value = guess(commonest, entry.key);
      }
    }
    if (order == "reverse") {
      std::ranges::reverse(plan.questions);
    } else if (order == "random" && !plan.questions.empty()) {
      const std::size_t first =
          Random(fmt::format("{}:{}", view.seed, view.dialogue.size())).below(plan.questions.size());
      std::swap(plan.questions.front(), plan.questions[first]);
    }
    plan.answer = render_profile(profile);
    return plan;
  };
}

}  // namespace querist::baseline
