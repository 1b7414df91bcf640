#pragma once

#include <string>
#include <vector>

#include "policies/baselines/plan.hpp"

// The `baseline` policy, which needs no model, and the rule-based strategies that it chooses among. Each
// strategy suits one shape of task.
namespace querist {

PolicyEntry baseline_policy();

namespace baseline {

/// Chooses among the strategies below, by the kind of task. `order` is a value of `policy.order`.
Strategy strategy_for(const PolicySetup& policy_setup, const std::string& order);

/// Looks figures up in a table, and text in the paragraphs below it.
Plan read_table(const View& view);
/// Finds the sentence of a passage that best fits the request.
Plan read_passage(const View& view);
/// Answers as the nearest training question was answered.
Strategy nearest_question(std::vector<Example> examples);
/// Asks by category, then about the things that have been mentioned.
Plan describe_image(const View& view);
/// Asks the same questions, in an order that is drawn for each episode.
Plan describe_image_at_random(const View& view);
/// Asks for a profile's entries in the order that `order` names, and guesses the commonest value for the
/// rest.
Strategy elicit_profile(const std::vector<Example>& examples, const std::string& order);
/// Goes through one list of questions about a profile whose keys are hidden, whatever it is told.
Strategy elicit_taste(const std::vector<Example>& examples, const std::string& order);
/// Asks stock questions, or those of the nearest training tasks, and answers with the words that it has
/// heard.
Strategy gather_facts(std::vector<Example> examples);

}  // namespace baseline
}  // namespace querist
