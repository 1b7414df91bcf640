#include "policies/llm_policy.hpp"

#include <memory>

#include "harness/models/model.hpp"
#include "harness/models/policy_chat.hpp"
#include "harness/text/words.hpp"

namespace querist {
namespace {

class LlmPolicy {
 public:
  explicit LlmPolicy(const Setup& setup)
      : model_("policy", setup.argument, setup.options, setup.calls),
        prompt_("policy", setup.options.text("prompt")),
        decides_apart_(setup.options.text("decision") == "separate"),
        sees_questions_(setup.options.text("history") == "questions") {}

  [[nodiscard]] std::string identity() const { return model_.identity() + " prompt " + prompt_.checksum(); }

  Move act(View view) {
    for (Exchange& exchange : view.dialogue) {
      exchange.question = sees_questions_ ? exchange.question : "";
    }
    if (decides_apart_ && view.may_ask && !view.must_ask) {
      const Words verdict = words_of(say(view, "decide"));
      view.may_ask = view.must_ask = !verdict.empty() && verdict.front().text == "yes";
    }
    return models::parse_move(say(view, ""), view);
  }

 private:
  std::string say(const View& view, const std::string& choice) {
    try {
      const models::ChatReply reply =
          model_.chat({.messages = models::policy_messages(prompt_, view, choice),
                       .seed = view.seed,
                       .stand_in = choice.empty() ? stand_in_move(view).text : "yes"});
      if (reply.text.empty() && reply.truncated) {
        throw PolicyError("the model used up policy.max_tokens before it wrote a move");
      }
      return reply.text;
    } catch (const models::Rejected& rejected) {
      // A context too short for the task is the model's own limit.
      throw PolicyError(rejected.what());
    }
  }

  models::Model model_;
  models::PromptFile prompt_;
  bool decides_apart_;
  bool sees_questions_;
};

}  // namespace

PolicyEntry llm_policy() {
  std::vector<OptionSpec> options = models::model_options("2048");
  options.push_back({.name = "decision",
                     .fallback = "joint",
                     .about = "separate makes the decision to ask a yes/no call of its own",
                     .choices = {"joint", "separate"}});
  options.push_back({.name = "history",
                     .fallback = "questions",
                     .about = "replies hides the policy's own past questions from it",
                     .choices = {"questions", "replies"}});
  return {.listing = {.name = "llm",
                      .about = "A served model, prompted",
                      .options = options,
                      .argument = "MODEL"},
          .revision = "llm@1",
          .make = [](const Briefing& briefing) -> Policy {
            const auto policy = std::make_shared<LlmPolicy>(briefing.setup);
            briefing.setup.identify(policy->identity());
            return [policy](const View& view) { return policy->act(view); };
          }};
}

}  // namespace querist
