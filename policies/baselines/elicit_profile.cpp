#include <algorithm>
#include <map>

#include "harness/text/profile.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/baselines/baseline.hpp"

namespace querist::baseline {
namespace {

std::map<std::string, std::string> commonest_values(const std::vector<Example>& examples) {
  using Counts = std::map<std::string, int>;
  std::map<std::string, Counts> counts;
  for (const Example& example : examples) {
    for (const ProfileEntry& entry : parse_template(example.answer)) {
      ++counts[entry.key][entry.value];
    }
  }
  std::map<std::string, std::string> commonest;
  for (const auto& [key, values] : counts) {
    commonest[key] = std::ranges::max_element(values, {}, &Counts::value_type::second)->first;
  }
  return commonest;
}

}  // namespace

Strategy elicit_profile(const std::vector<Example>& examples) {
  return [commonest = commonest_values(examples)](const View& view) {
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
