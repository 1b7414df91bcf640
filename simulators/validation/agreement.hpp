#pragma once

#include <span>

#include "simulators/validation/paper_runs.hpp"
#include "simulators/validation/trials.hpp"

// Measures how well a user and a judge agree with those of Learning to Clarify.
namespace querist::validation {

/// The judge's verdicts on the paper's outputs, against the verdicts of the paper's judge.
Findings judge_agreement(const TrialRunner& runner, const World& world, const Conditions& conditions);

/// Puts the questions of the paper's models to the user. Measures the share of details that it tells, and
/// whether the conditions then rank as in the paper.
Findings replayed_questions(const TrialRunner& runner, const World& world, const Conditions& conditions);

}  // namespace querist::validation
