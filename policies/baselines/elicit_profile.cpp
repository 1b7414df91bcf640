#include "harness/text/profile.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/baselines/baseline.hpp"

namespace querist::baseline {

Strategy elicit_profile(const std::vector<Example>& examples) {
  std::vector<Profile> profiles;
  profiles.reserve(examples.size());
  for (const Example& example : examples) {
    profiles.push_back(parse_template(example.answer));
  }
  return [commonest = commonest_values(profiles)](const View& view) {
    Profile profile = fill_profile(parse_template(view.prompt.context), informative_replies(view));
    Plan plan{.wants_to_ask = true};
    for (ProfileEntry& entry : profile) {
      if (entry.value.empty()) {
        plan.questions.push_back("Could you tell me your " + lower(entry.key) + "?");
        entry.value = commonest.contains(entry.key) ? commonest.at(entry.key) : "";
      }
    }
    plan.answer = render_profile(profile);
    return plan;
  };
}

}  // namespace querist::baseline
