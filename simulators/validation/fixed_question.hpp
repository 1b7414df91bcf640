#pragma once

#include "simulators/validation/trials.hpp"

namespace querist::validation {

/// Searches the tuning half of the world's suite for the one question that draws out the most, whatever the
/// request, and measures it on the bench's half. The finding's note is the question.
Finding best_fixed_question(const TrialRunner& runner, const World& world);

}  // namespace querist::validation
