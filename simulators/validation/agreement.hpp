#pragma once

#include <span>

#include "simulators/validation/paper_runs.hpp"
#include "simulators/validation/trials.hpp"

// A user and a judge against those of Learning to Clarify.
namespace querist::validation {

/// The judge's verdicts on the paper's outputs, against the verdicts of the paper's judge.
Findings judge_agreement(const Bench& bench, const World& world, const Conditions& conditions);

/// What the user tells when the paper's models' questions are put to it, and whether the conditions then
/// rank as in the paper.
Findings replayed_questions(const Bench& bench, const World& world, const Conditions& conditions);

}  // namespace querist::validation
