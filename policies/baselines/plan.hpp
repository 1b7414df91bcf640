#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/core/policy.hpp"

// What the model-free policies share.
namespace querist::baseline {

/// What a strategy would do on this turn: the questions that it could ask, and its best answer so far.
struct Plan {
  /// The questions, best first. `follow` skips those that were already asked.
  std::vector<std::string> questions;
  bool wants_to_ask = false;
  std::string answer;
};

using Strategy = std::function<Plan(const View&)>;

/// Turns a strategy into a policy. The policy asks when it must, or when it may and the plan wants to;
/// otherwise it answers.
Policy follow(Strategy strategy);

/// Returns the replies that gave some information, one a line.
std::string informative_replies(const View& view);

std::string question_about_entry(const std::string& key);

/// What the replies to questions about a description have brought.
struct Findings {
  /// For each exchange, whether its reply said something new.
  std::vector<bool> news;
  /// The new replies, and then the request. The replies come first because the judge reads only the start of
  /// a long output.
  std::string description;
};

Findings findings_of(const View& view);

/// The nouns after "the" or "a", the most mentioned first.
std::vector<std::string> things_in(std::string_view text);

}  // namespace querist::baseline
