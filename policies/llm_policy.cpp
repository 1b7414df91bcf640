#include "policies/llm_policy.hpp"

#include <memory>

#include "harness/checkpoints/provenance.hpp"
#include "harness/core/episode.hpp"
#include "harness/models/model.hpp"
#include "harness/models/model_options.hpp"
#include "harness/models/policy_chat.hpp"
#include "harness/text/words.hpp"

namespace querist {
namespace {

std::string say(const Chat& chat, const std::vector<models::Message>& messages, const View& view,
                const std::string& stand_in) {
  try {
    const models::ChatReply reply = chat({.messages = messages, .seed = view.seed, .stand_in = stand_in});
    // What was cut off may be reasoning whose opening tag was in the prompt, and that can read like any move.
    if (reply.truncated) {
      throw PolicyError(kTruncated);
    }
    return reply.text;
  } catch (const models::Rejected& rejected) {
    // A context too short for the task is the model's own limit.
    throw PolicyError(rejected.what());
  }
}

}  // namespace

Prompting::Prompting(const Options& options)
    : prompt_("policy", options.text("prompt")),
      decides_apart_(options.text("decision") == "separate"),
      sees_questions_(options.text("history") == "questions") {}

std::vector<models::Message> Prompting::messages(View view, const std::string& choice) const {
  for (Exchange& exchange : view.dialogue) {
    exchange.question = sees_questions_ ? exchange.question : "";
  }
  return models::policy_messages(prompt_, view, choice);
}

bool Prompting::decides_first(const View& view) const {
  return decides_apart_ && view.may_ask && !view.must_ask;
}

Move Prompting::act(View view, const Chat& chat) const {
  if (decides_first(view)) {
    const Words verdict = words_of(say(chat, messages(view, "decide"), view, "yes"));
    view.may_ask = view.must_ask = !verdict.empty() && verdict.front().text == "yes";
  }
  return models::parse_move(say(chat, messages(view, ""), view, stand_in_move(view).text), view);
}

std::vector<Lesson> Prompting::lessons(View view, const Move& move) const {
  const bool asks = move.kind == Move::Kind::kAsk;
  std::vector<Lesson> lessons;
  if (decides_first(view)) {
    lessons.push_back({.messages = messages(view, "decide"), .reply = asks ? "yes" : "no"});
    view.may_ask = view.must_ask = asks;
  }
  lessons.push_back({.messages = messages(view, ""), .reply = (asks ? "ASK: " : "ANSWER: ") + move.text});
  return lessons;
}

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
  options.push_back(checkpoints::on_trained_option());
  return {.listing = {.name = "llm",
                      .about = "A served model or a checkpoint, prompted",
                      .options = options,
                      .argument = "MODEL"},
          .revision = "llm@1",
          .make = [](const PolicySetup& policy_setup) -> Policy {
            const Setup& setup = policy_setup.setup;
            const auto model =
                std::make_shared<models::Model>("policy", setup.argument, setup.options, setup.models);
            const Prompting prompting(setup.options);
            setup.identify(model->identity() + " prompt " + prompting.checksum());
            return [model, prompting](const View& view) {
              return prompting.act(model->with_plain_questions(view),
                                   [&](const models::ChatRequest& request) { return model->chat(request); });
            };
          }};
}

}  // namespace querist
