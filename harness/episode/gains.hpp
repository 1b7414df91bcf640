#pragma once

#include "harness/episode/environment.hpp"

namespace querist {

/// Throws an InputError if the world's reference, embedder or renderer cannot be used with its suite, or if
/// it has a renderer without an embedder.
void check_gains_apply(const World& world);

/// Adds information gain where the world has a reference, and similarity gain where it has an embedder.
void add_gains(Scores& scores, const World& world, const Outcome& outcome);

/// For each exchange, how much its reply adds to the gold answer's log-likelihood.
std::vector<double> information_gains(const Suite& suite, const Reference& reference, const Outcome& outcome);

}  // namespace querist
