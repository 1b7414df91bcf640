#include "policies/llm_policy.hpp"

#include <fmt/format.h>

#include <array>
#include <memory>

#include "harness/checkpoints/provenance.hpp"
#include "harness/core/episode.hpp"
#include "harness/models/model.hpp"
#include "harness/models/model_options.hpp"
#include "harness/models/policy_chat.hpp"
#include "harness/replies/read_move.hpp"
#include "harness/text/pattern.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// In the order of Prompting::Format.
constexpr std::array<std::string_view, 3> kFormatNames{"labels", "chat", "tools"};

models::ChatReply reply_to(const Chat& chat, const models::ChatRequest& request) {
  try {
    models::ChatReply reply = chat(request);
    // What was cut off may be reasoning whose opening tag was in the prompt, and that can read like any move.
    if (reply.truncated) {
      throw PolicyError(kTruncated);
    }
    if (!reply.refusal.empty()) {
      throw PolicyError("the model declined: " + quote(reply.refusal));
    }
    return reply;
  } catch (const models::Rejected& rejected) {
    // A context too short for the task is the model's own limit.
    throw PolicyError(rejected.what());
  }
}

/// A server leaves a call in the text where it has no parser for the model's form of it, or was told to allow
/// none. Models write one as JSON, as Python or as XML.
std::optional<models::ToolCall> call_written_in(const std::string& text, const models::Tool& tool) {
  static const Pattern argument(
      R"re(\bquestion["']?\s*[:=>]\s*("(?:[^"\\]|\\.)*+"|'[^']*'|[^<"'\s][^<]*))re");
  if (!contains(text, tool.name) || text.find_first_of("{(<") == std::string::npos) {
    return std::nullopt;
  }
  const std::optional<Match> found = argument.first_in(text);
  std::string value = found ? found->group : "null";
  if (found && !value.starts_with('"')) {
    value = json_text(value.starts_with('\'') ? value.substr(1, value.size() - 2) : value);
  }
  return models::ToolCall{.name = tool.name,
                          .arguments = fmt::format("{{{}:{}}}", json_text(tool.argument), value)};
}

/// Of several calls only the first counts, since a turn has one question.
Move move_of_call(const models::ToolCall& call, const models::Tool& tool) {
  if (call.name != tool.name) {
    throw PolicyError(
        fmt::format("the model called {}, but its only tool is {}", quote(call.name), tool.name));
  }
  const std::optional<Json> arguments = models::json_in(call.arguments);
  const std::optional<Json> question = arguments ? arguments->find(tool.argument) : std::nullopt;
  if (!question || !question->is_text()) {
    throw PolicyError(fmt::format("the model called {} without a text as its {}: {}", tool.name,
                                  tool.argument, quote(call.arguments)));
  }
  return {.kind = Move::Kind::kAsk,
          .text = trim(question->text()),
          .raw = RawReply{.text = fmt::format("{}({})", call.name, call.arguments), .has_label = true}};
}

}  // namespace

Prompting::Prompting(const Options& options, const Rules& rules)
    : format_(choose_enum<Format>("format", options.text("format"), kFormatNames)),
      rules_(rules),
      prompt_(format_ == Format::kLabels ? "policy" : "conversation", options.text("prompt")),
      decides_apart_(options.text("decision") == "separate"),
      sees_questions_(options.text("history") == "questions") {
  if (format_ != Format::kLabels && (decides_apart_ || !sees_questions_)) {
    throw InputError(
        fmt::format("policy.format={} is a whole conversation, so it takes neither policy.decision=separate "
                    "nor policy.history=replies",
                    options.text("format")));
  }
}

std::vector<models::Message> Prompting::messages(View view, const std::string& choice) const {
  for (Exchange& exchange : view.dialogue) {
    exchange.question = sees_questions_ ? exchange.question : "";
  }
  std::vector<models::Message> messages =
      format_ == Format::kLabels ? models::policy_messages(prompt_, view, choice)
                                 : models::conversation_messages(prompt_, view, format_ == Format::kTools);
  return rules_.strict_replies ? models::without_empty_system(std::move(messages)) : messages;
}

Move Prompting::move_in(const models::ChatReply& reply, const View& view) const {
  if (format_ != Format::kTools) {
    return replies::read_move(reply.text, view, rules_);
  }
  const models::Tool tool = models::ask_tool(prompt_, view);
  if (!reply.calls.empty()) {
    return move_of_call(reply.calls.front(), tool);
  }
  if (const std::optional<models::ToolCall> call = call_written_in(reply.text, tool)) {
    Move move = move_of_call(*call, tool);
    move.raw = RawReply{.text = reply.text, .has_label = true};
    return move;
  }
  // A model may ask in plain words though it has a tool, and a user would reply to that too.
  Move move = replies::read_move(reply.text, view, rules_);
  if (move.raw && move.kind == Move::Kind::kAnswer) {
    move.raw->has_label = true;
  }
  return move;
}

bool Prompting::decides_first(const View& view) const {
  return decides_apart_ && view.may_ask && !view.must_ask;
}

Move Prompting::act(View view, const Chat& chat) const {
  if (decides_first(view)) {
    const Words verdict = words_of(
        reply_to(chat, {.messages = messages(view, "decide"), .seed = view.seed, .stand_in = "yes"}).text);
    view.may_ask = view.must_ask = !verdict.empty() && verdict.front().text == "yes";
  }
  models::ChatRequest request{
      .messages = messages(view, ""), .seed = view.seed, .stand_in = stand_in_move(view).text};
  // Anthropic refuses earlier calls of a tool that the request does not define.
  if (format_ == Format::kTools && (view.may_ask || !view.dialogue.empty())) {
    request.tool = models::ask_tool(prompt_, view);
  }
  return move_in(reply_to(chat, request), view);
}

std::vector<Lesson> Prompting::lessons(View view, const Move& move) const {
  const bool asks = move.kind == Move::Kind::kAsk;
  std::vector<Lesson> lessons;
  if (decides_first(view)) {
    lessons.push_back({.messages = messages(view, "decide"), .reply = asks ? "yes" : "no"});
    view.may_ask = view.must_ask = asks;
  }
  const std::string label = asks ? "ASK: " : "ANSWER: ";
  lessons.push_back(
      {.messages = messages(view, ""), .reply = (format_ == Format::kLabels ? label : "") + move.text});
  return lessons;
}

PolicyEntry llm_policy() {
  std::vector<OptionSpec> options = models::model_options("2048");
  options.push_back({.name = "format",
                     .fallback = "labels",
                     .about = "How it asks: by ASK: and ANSWER:, in plain chat, or by calling a tool",
                     .choices = {kFormatNames.begin(), kFormatNames.end()}});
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
            const Prompting prompting(setup.options, setup.models->rules());
            setup.identify(model->identity() + " prompt " + prompting.checksum());
            return [model, prompting](const View& view) {
              SampledTokens sampled = SampledTokens::none();
              Move move =
                  prompting.act(model->with_plain_questions(view), [&](const models::ChatRequest& request) {
                    models::ChatReply reply = model->chat(request);
                    sampled.add(reply.sampled);
                    return reply;
                  });
              move.sampled = sampled;
              return move;
            };
          }};
}

}  // namespace querist
