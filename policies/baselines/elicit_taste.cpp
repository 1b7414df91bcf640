#include <algorithm>
#include <memory>

#include "harness/core/random.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/baselines/baseline.hpp"
#include "policies/baselines/tastes.hpp"

namespace querist::baseline {
namespace {

/// The things to ask for, by how many training users each gets a new entry from.
Strings fixed_list(const Tastes& tastes) {
  const std::size_t general = tastes.general_keys();
  std::map<std::string, int> counts;
  for (const Profile& profile : tastes.profiles()) {
    for (std::size_t at = general + 1; at < profile.size(); ++at) {
      ++counts[profile[at].key];
    }
  }
  Strings keys = tastes.keys();
  const auto specific = keys.begin() + static_cast<std::ptrdiff_t>(general);
  std::ranges::stable_sort(specific, keys.end(), std::greater{},
                           [&](const std::string& key) { return counts[key]; });
  keys.insert(specific, kAnyMovie);
  return keys;
}

}  // namespace

Strategy elicit_taste(const std::vector<Example>& examples, const std::string& order) {
  const auto tastes = std::make_shared<const Tastes>(examples);
  return [tastes, list = fixed_list(*tastes), order](const View& view) {
    constexpr std::size_t kUsualEntries = 12;
    Strings keys = list;
    if (order == "best") {
      // The keys of the movies give these two away, so the best list spends no question on them.
      std::erase_if(keys,
                    [](const std::string& key) { return key == kFavoriteGenre || key == kFavoriteDecade; });
      std::ranges::stable_partition(keys, [](const std::string& key) { return key == kAnyMovie; });
    } else {
      keys.resize(std::min(keys.size(), kUsualEntries));
    }
    if (order == "reverse") {
      std::ranges::reverse(keys);
    }
    if (order == "random") {
      Random(std::to_string(view.seed)).shuffle(keys);
    }
    Plan plan{.wants_to_ask = true, .answer = tastes->answer_from(tastes->told_in(view))};
    const std::size_t step = order == "best" ? kMostEntriesAsked : 1;
    for (std::size_t first = 0; first < keys.size(); first += step) {
      const auto group = std::span(keys).subspan(first, std::min(step, keys.size() - first));
      plan.questions.push_back(question_about_entries({group.begin(), group.end()}));
    }
    return plan;
  };
}

}  // namespace querist::baseline
