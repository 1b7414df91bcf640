#pragma once

#include "harness/episode/player.hpp"
#include "policies/neural/training/training_environment.hpp"

namespace querist {

/// The moves of an episode that the teacher plays. There are none if it fails.
std::vector<neural::Demonstration> demonstrate(const World& world, const Player& teacher, const Task& task,
                                               int repeat);

/// The forward process strips a profile of its entries, the most specific first. This runs it in reverse: it
/// asks for each from the most general on, and rebuilds the profile at the end and from one partial state.
std::vector<neural::Demonstration> demonstrate_funnel(const World& world, const Task& task, int repeat);

}  // namespace querist
