#include <algorithm>

#include "harness/core/metric.hpp"
#include "results/board/board.hpp"

namespace querist {
namespace {

using Group = std::vector<std::size_t>;

/// Groups in which no two entries differ, such that any two that do not differ share one. Each is grown as
/// far as it can be from the first pair that shares none yet.
std::set<Group> tie_groups(const std::vector<std::vector<bool>>& differ) {
  std::vector<std::vector<bool>> is_settled = differ;
  std::set<Group> groups;
  for (std::size_t first = 0; first < differ.size(); ++first) {
    for (std::size_t second = differ.size(); second-- > first;) {
      if (is_settled[first][second]) {
        continue;
      }
      Group group = first == second ? Group{first} : Group{first, second};
      for (std::size_t other = 0; other < differ.size(); ++other) {
        if (std::ranges::none_of(
                group, [&](std::size_t member) { return member == other || differ[member][other]; })) {
          group.push_back(other);
        }
      }
      for (const std::size_t member : group) {
        std::ranges::for_each(group, [&](std::size_t other) { is_settled[member][other] = true; });
      }
      std::ranges::sort(group);
      groups.insert(std::move(group));
    }
  }
  return groups;
}

/// a to z, and then a2 and so on.
std::string letter_of(std::size_t group) {
  constexpr std::size_t kLetters = 26;
  return static_cast<char>('a' + (group % kLetters)) +
         (group < kLetters ? "" : std::to_string(1 + (group / kLetters)));
}

}  // namespace

void rank_entries(Column& column) {
  std::vector<Entry>& entries = column.entries;
  const double sign = traits_of(column.metric).higher_is_better ? -1 : 1;
  std::ranges::stable_sort(entries, {}, [&](const Entry& entry) {
    return std::tuple(
        !entry.unranked.empty(),
        entry.metrics.contains(column.metric) ? sign * entry.metrics.at(column.metric).value : 0, entry.row);
  });
  const auto ranked = static_cast<std::size_t>(std::ranges::count(entries, "", &Entry::unranked));
  std::vector<Side> sides;
  for (Entry& entry : std::span(entries).first(ranked)) {
    entry.rank = {.worst = ranked};
    sides.push_back(entry.side);
  }
  const std::vector<PairTest> tests = test_all_pairs(sides, column.metric);
  std::vector<double> p_values;
  std::ranges::transform(tests, std::back_inserter(p_values), &PairTest::p);
  std::vector<std::vector<bool>> differ(ranked, std::vector<bool>(ranked));
  for (std::size_t at = 0; const double adjusted : holm(p_values)) {
    if (const PairTest& test = tests[at++]; adjusted < kAlpha) {
      differ[test.base][test.candidate] = true;
      differ[test.candidate][test.base] = true;
      // A metric that applies to some tasks only may order a pair otherwise on those that they share.
      const bool holds = test.gain < 0;
      Entry& better = entries[holds ? test.base : test.candidate];
      Entry& worse = entries[holds ? test.candidate : test.base];
      ++worse.rank->best;
      --better.rank->worst;
      better.beats.insert(worse.row);
    }
  }
  for (std::size_t at = 0; at < ranked; ++at) {
    entries[at].ties_with_leader = !differ[0][at];
  }
  for (std::size_t number = 0; const Group& group : tie_groups(differ)) {
    std::ranges::for_each(group, [&](std::size_t at) { entries[at].rank->groups += letter_of(number); });
    ++number;
  }
}

}  // namespace querist
