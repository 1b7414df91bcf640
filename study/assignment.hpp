#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "study/session.hpp"

// Decides which arm and which task each of a new participant's rounds gets.
namespace querist::study {

struct Item {
  std::string task;
  std::string cluster;
};

struct AssignmentRules {
  /// They span at least as many clusters as there are rounds.
  std::vector<Item> items;
  std::vector<std::string> arms;
  /// A multiple of the number of arms, unless each person meets one arm.
  std::size_t rounds = 0;
  bool is_between_people = false;
  std::uint64_t seed = 0;
};

/// A place that somebody holds, with the position of its round among theirs.
struct HeldPlace {
  std::size_t position = 0;
  Place place;
};

/// Returns a place for each round. The person gets as many rounds of each arm, in the order that evens out
/// the arms at each position, and no cluster twice. Each round takes the task that its arm has had least, and
/// of those one that the other arms have had, so that arms can be compared within tasks. The seed and the
/// number of the `arrival` break ties.
std::vector<Place> assign(const AssignmentRules& rules, std::span<const HeldPlace> held, std::size_t arrival);

}  // namespace querist::study
