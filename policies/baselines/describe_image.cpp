#include <algorithm>
#include <array>

#include "harness/core/random.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/baselines/baseline.hpp"

namespace querist::baseline {
namespace {

/// The strategy gives up after this many questions in a row that bring nothing new.
constexpr int kMostMisses = 5;

constexpr auto kOpeningQuestions =
    std::to_array<std::string_view>({"What is the camera angle?", "What colors are there?",
                                     "Where are things positioned?", "What materials are there?"});

constexpr auto kLaterQuestions = std::to_array<std::string_view>(
    {"How many are there?", "What is on the left?", "What is on the right?", "What size are things?",
     "What is the lighting?", "What is in the background?", "What textures are there?",
     "What is the setting?", "What text is there?", "What is the weather?", "What shapes are there?",
     "What is at the top?", "What is at the bottom?", "What is in front?", "What time is it?"});

}  // namespace

Plan describe_image(const View& view) {
  const Findings findings = findings_of(view);
  const auto misses =
      std::ranges::find(findings.news.rbegin(), findings.news.rend(), true) - findings.news.rbegin();
  Plan plan{.questions = {kOpeningQuestions.begin(), kOpeningQuestions.end()},
            .wants_to_ask = misses < kMostMisses,
            .answer = findings.description};
  const Strings things = things_in(plan.answer);
  for (std::size_t at = 0; at < std::max(things.size(), kLaterQuestions.size()); ++at) {
    if (at < things.size()) {
      plan.questions.push_back("What about the " + things[at] + "?");
    }
    if (at < kLaterQuestions.size()) {
      plan.questions.emplace_back(kLaterQuestions.at(at));
    }
  }
  return plan;
}

Plan describe_image_at_random(const View& view) {
  Plan plan = describe_image(view);
  Random(std::to_string(view.seed)).shuffle(plan.questions);
  return plan;
}

}  // namespace querist::baseline
