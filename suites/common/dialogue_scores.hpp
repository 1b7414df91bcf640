#pragma once

#include "harness/core/episode.hpp"

namespace querist {

/// Adds the words exchanged, and the questions that repeat an earlier one or get an earlier reply again.
void add_dialogue_scores(Scores& scores, const Episode& episode);

}  // namespace querist
