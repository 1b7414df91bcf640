#include "study/assignment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/core/random.hpp"

namespace querist::study {
namespace {

std::vector<std::string> order_of_arms(const AssignmentRules& rules, std::span<const HeldPlace> held,
                                       Random& random) {
  std::map<std::string, int> in_all;
  std::map<std::pair<std::size_t, std::string>, int> at_position;
  for (const auto& [position, place] : held) {
    ++in_all[place.arm];
    ++at_position[{position, place.arm}];
  }
  std::vector<std::string> left;
  for (const std::string& arm : rules.arms) {
    left.insert(left.end(), rules.is_between_people ? 1 : rules.rounds / rules.arms.size(), arm);
  }
  random.shuffle(left);
  std::vector<std::string> order;
  if (rules.is_between_people) {
    order.assign(rules.rounds,
                 std::ranges::min(left, {}, [&](const std::string& arm) { return in_all[arm]; }));
  }
  while (order.size() < rules.rounds) {
    const auto next = std::ranges::min_element(
        left, {}, [&](const std::string& arm) { return at_position[{order.size(), arm}]; });
    order.push_back(*next);
    left.erase(next);
  }
  return order;
}

}  // namespace

std::vector<Place> assign(const AssignmentRules& rules, std::span<const HeldPlace> held,
                          std::size_t arrival) {
  Random random(fmt::format("{}:study:{}", rules.seed, arrival));
  // By arm and task, the repeats that are held.
  std::map<std::string, std::map<std::string, std::multiset<int>>> repeats;
  std::map<std::string, std::ptrdiff_t> uses_of_task;
  for (const auto& [position, place] : held) {
    repeats[place.arm][place.task].insert(place.repeat);
    ++uses_of_task[place.task];
  }
  std::vector<Item> items = rules.items;
  random.shuffle(items);
  std::vector<Place> places;
  for (const std::string& arm : order_of_arms(rules, held, random)) {
    auto& own = repeats[arm];
    const Item item = std::ranges::min(items, {}, [&](const Item& each) {
      return std::pair(own[each.task].size(), -uses_of_task[each.task]);
    });
    int repeat = 0;
    while (own[item.task].contains(repeat)) {
      ++repeat;
    }
    places.push_back({.arm = arm, .task = item.task, .cluster = item.cluster, .repeat = repeat});
    std::erase_if(items, [&](const Item& each) { return each.cluster == item.cluster; });
  }
  return places;
}

}  // namespace querist::study
