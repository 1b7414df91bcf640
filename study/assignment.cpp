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
  std::vector<std::string> order;
  for (const std::string& arm : rules.arms) {
    order.insert(order.end(), rules.is_between_people ? 1 : rules.rounds / rules.arms.size(), arm);
  }
  random.shuffle(order);
  if (rules.is_between_people) {
    const std::string least_used =
        std::ranges::min(order, {}, [&](const std::string& arm) { return in_all[arm]; });
    order.assign(rules.rounds, least_used);
    return order;
  }
  // Two rounds swap their arms for as long as that puts them at positions where they have been less.
  const auto uses = [&](std::size_t position, std::size_t arm_of) {
    return at_position[{position, order[arm_of]}];
  };
  for (bool has_swapped = true; std::exchange(has_swapped, false);) {
    for (std::size_t one = 0; one < order.size(); ++one) {
      for (std::size_t other = 0; other < one; ++other) {
        if (uses(one, other) + uses(other, one) < uses(one, one) + uses(other, other)) {
          std::swap(order[one], order[other]);
          has_swapped = true;
        }
      }
    }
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
