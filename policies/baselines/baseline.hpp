#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/core/policy.hpp"

namespace querist {

PolicyEntry baseline_policy();

namespace baseline {

/// What a strategy makes of a view.
struct Plan {
  /// Best first. Those already asked are skipped.
  std::vector<std::string> questions;
  bool wants_to_ask = false;
  std::string answer;
};

using Strategy = std::function<Plan(const View&)>;

/// Looks figures up in a table, and text in the paragraphs below it.
Plan read_table(const View& view);
/// Finds the sentence of a passage that best fits the request.
Plan read_passage(const View& view);
/// Answers as the nearest training question was answered.
Strategy nearest_question(std::vector<Example> examples);
/// Asks by category, then about the things that have been mentioned.
Plan describe_image(const View& view);
/// Asks for a profile's entries in order, and guesses the commonest value for the rest.
Strategy elicit_profile(const std::vector<Example>& examples);

/// The replies that said something, one a line.
std::string informative_replies(const View& view);

}  // namespace baseline
}  // namespace querist
