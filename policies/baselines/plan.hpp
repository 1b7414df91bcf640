#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/core/policy.hpp"

// What the model-free policies share.
namespace querist::baseline {

/// What a strategy makes of a view.
struct Plan {
  /// Best first. Those already asked are skipped.
  std::vector<std::string> questions;
  bool wants_to_ask = false;
  std::string answer;
};

using Strategy = std::function<Plan(const View&)>;

/// The policy that follows a strategy as far as the view allows.
Policy follow(Strategy strategy);

/// The replies that said something, one a line.
std::string informative_replies(const View& view);

std::string question_about_entry(const std::string& key);

/// What the replies to questions about a description have brought.
struct Findings {
  /// For each exchange, whether its reply was news.
  std::vector<bool> news;
  /// The news and then the request: what was learned goes where the judge is sure to read it.
  std::string description;
};

Findings findings_of(const View& view);

/// The nouns after "the" or "a", the most mentioned first.
std::vector<std::string> things_in(std::string_view text);

}  // namespace querist::baseline
