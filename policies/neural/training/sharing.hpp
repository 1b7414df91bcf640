#pragma once

#include "harness/core/episode.hpp"
#include "policies/neural/model/team.hpp"
#include "policies/neural/training/advantages.hpp"

// Divides a step's episodes or demonstrations among a team, and gives every process the whole result.
namespace querist::neural {

struct Played {
  Episode episode;
  std::vector<Call> calls;
  /// For each reply that was sampled, kept or not, whether it was cut off.
  std::vector<bool> truncations;
  std::size_t preemptions = 0;
};

/// The items that one process makes.
struct Share {
  std::size_t first;
  std::size_t count;
};

/// A group of so many items is never divided. Its rollouts then share a cache, and equal questions get one
/// stored reply from a user whose replies vary, as they would in one process.
Share share_of(const Team& team, std::size_t items, std::size_t group = 1);

/// Each returns all the processes' lists, joined in the order of their ranks.
std::vector<Played> join_shares(const Team& team, std::vector<Played> own);
std::vector<Sequence> join_shares(const Team& team, std::vector<Sequence> own);

}  // namespace querist::neural
