#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/io/document.hpp"
#include "simulators/validation/trials.hpp"

// Tests a simulated user on questions that people wrote, which it never sees at run time.
namespace querist::validation {

/// Clarifying questions, by the task's id.
using Questions = std::map<std::string, std::vector<std::string>>;

/// Returns the questions that the suite keeps as references: ClarifyingQA's for AmbigNQ, and PACIFIC's own.
Questions reference_questions(const std::vector<Task>& tasks);

/// The questions of Abg-CoQA's second annotation.
Questions read_second_annotation(const Document& document);

/// Measures the share of the questions that draw out the intent: on their own task, after a polite preface,
/// and on other tasks.
Findings acceptance(const TrialRunner& runner, const World& world, const std::string& source,
                    const Questions& questions);

/// The share of PACIFIC's gold questions that draw out the intent when they are put in other words.
Finding reworded_acceptance(const TrialRunner& runner, const World& world);

/// Whether the user says yes when AmbigNQ's own reading is proposed to it, and not when another is.
Finding proposed_readings(const TrialRunner& runner, const World& world);

/// Whether the user says yes when PACIFIC's own reply is proposed to it, and not when the reply to another
/// request about the same table is.
Finding proposed_replies(const TrialRunner& runner, const World& world);

/// Whether the user says yes where Qulac's people did, on the questions that they answered with yes or no.
Findings yes_and_no(const TrialRunner& runner, const World& world, const Document& qulac);

}  // namespace querist::validation
