#include <algorithm>

#include "harness/core/metric.hpp"
#include "harness/core/parallel.hpp"
#include "results/board/board.hpp"
#include "results/compare/gate.hpp"

namespace querist {
namespace {

using Group = std::set<std::size_t>;
using Pairs = std::vector<std::pair<std::size_t, std::size_t>>;

/// The largest sets that hold no pair that differs (Piepho's insert-and-absorb).
std::set<Group> tie_groups(std::size_t count, const Pairs& differing) {
  Group all;
  while (all.size() < count) {
    all.insert(all.size());
  }
  std::set<Group> groups{all};
  for (const auto& [first, second] : differing) {
    std::set<Group> split;
    for (const Group& group : groups) {
      for (const std::size_t dropped : {first, second}) {
        Group rest = group;
        rest.erase(dropped);
        split.insert(group.contains(first) && group.contains(second) ? rest : group);
      }
    }
    groups.clear();
    std::ranges::copy_if(split, std::inserter(groups, groups.end()), [&](const Group& group) {
      return std::ranges::none_of(split, [&](const Group& other) {
        return other.size() > group.size() && std::ranges::includes(other, group);
      });
    });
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
  Pairs pairs;
  for (std::size_t first = 0; first < ranked; ++first) {
    entries[first].rank = {.worst = ranked};
    for (std::size_t second = first + 1; second < ranked; ++second) {
      pairs.emplace_back(first, second);
    }
  }
  std::vector<Comparison> tests(pairs.size());
  parallel_for(pairs.size(), 0, [&](std::size_t at) {
    tests[at] = compare({.base = entries[pairs[at].first].side, .candidate = entries[pairs[at].second].side},
                        column.metric);
    tests[at].movers = {};
  });
  adjust_p_values(tests);
  Pairs differing;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    const auto [first, second] = pairs[at];
    if (first == 0) {
      entries[second].against_leader = tests[at];
    }
    if (tests[at].p_adjusted < kAlpha) {
      differing.push_back(pairs[at]);
      // A metric that applies to some tasks only may order a pair otherwise on those that they share.
      const bool holds = tests[at].gain() < 0;
      ++entries[holds ? second : first].rank->best;
      --entries[holds ? first : second].rank->worst;
    }
  }
  for (std::size_t number = 0; const Group& group : tie_groups(ranked, differing)) {
    std::ranges::for_each(group, [&](std::size_t at) { entries[at].rank->groups += letter_of(number); });
    ++number;
  }
}

}  // namespace querist
