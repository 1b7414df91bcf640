#pragma once

#include "harness/episode/player.hpp"
#include "policies/neural/training/training_environment.hpp"

namespace querist {

/// The moves of an episode that the teacher plays. There are none if it fails.
std::vector<neural::Demonstration> demonstrate(const World& world, const Player& teacher, const Task& task,
                                               int repeat);

/// Cuts each answer to its first `sentences` sentences. 0 cuts nothing.
std::vector<neural::Demonstration> with_short_answers(std::vector<neural::Demonstration> shown,
                                                      std::size_t sentences);

struct FunnelOptions {
  /// Puts each dialogue's entries in a new random order, as a control.
  bool is_random = false;
  std::size_t entries_per_question = 1;
  /// Seeds the random orders.
  std::size_t seed = 0;
};

/// The forward process strips a profile of its entries, the most specific first. This runs it in reverse: it
/// asks for each from the most general on, and rebuilds the profile at the end and from one partial state.
std::vector<neural::Demonstration> demonstrate_funnel(const World& world, const FunnelOptions& options,
                                                      const Task& task, int repeat);

}  // namespace querist
