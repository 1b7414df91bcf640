#include "policies/baselines/fixed_question.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "metrics/text/unicode.hpp"
#include "policies/baselines/baseline.hpp"

namespace querist {
namespace {

struct BestQuestion {
  std::string_view protocol;
  std::string_view question;
};

constexpr std::string_view kAboutImages =
    "What details should be included regarding the overall position elements, the overall colors elements, "
    "the overall main subject elements, the overall camera angle elements, the overall left elements, the "
    "overall view elements, the overall materials elements, the overall right?";

/// What `querist validate --only fixed --limit 1000` finds for the semantic user. The search joins common
/// words, so some of them are not good English.
constexpr auto kBestQuestions = std::to_array<BestQuestion>({
    {"pacific@1", "Do you mean the time period or the respectively?"},
    {"abgcoqa@1", "Which person or year do you mean?"},
    {"ambignq@1", "Which person or year do you mean?"},
    {"docci@1", kAboutImages},
    {"docci-rules@1", kAboutImages},
    {"movielens@2", "Which favorite genre or second genre or disliked genre do you mean?"},
    {"mediq@1",
     "Do you mean the vital signs or the examination or the examination or the medications or the blood?"},
    {"qulac@1", "Which website do you mean?"},
    {"in3@1", "What is the level, and what is the time, and what is the current?"},
});

std::string question_for(const PolicySetup& policy_setup) {
  if (std::string given = trim(policy_setup.setup.options.text("question")); !given.empty()) {
    return given;
  }
  const auto* const best = std::ranges::find(kBestQuestions, policy_setup.protocol, &BestQuestion::protocol);
  if (best == kBestQuestions.end()) {
    throw UnsupportedTask(fmt::format(
        "fixed_question knows no best question for {}; give one with --set 'policy.question=TEXT'",
        policy_setup.protocol));
  }
  return std::string(best->question);
}

Policy make_policy(const PolicySetup& policy_setup) {
  const std::string question = question_for(policy_setup);
  policy_setup.setup.identify(question);
  return baseline::follow(
      [question, strategy = baseline::strategy_for(policy_setup, "funnel")](const View& view) {
        return baseline::Plan{.questions = {question}, .wants_to_ask = true, .answer = strategy(view).answer};
      });
}

}  // namespace

PolicyEntry fixed_question_policy() {
  return {.listing = {.name = "fixed_question",
                      .about = "Asks one question, whatever the task, and then answers as baseline does",
                      .options = {{.name = "question",
                                   .type = OptionSpec::Type::kText,
                                   .about = "By default, the best that is known for the suite"}}},
          .revision = "fixed_question@1",
          .make = make_policy};
}

}  // namespace querist
