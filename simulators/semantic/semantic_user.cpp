#include "simulators/semantic/semantic_user.hpp"

#include <algorithm>

#include "harness/core/replies.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/final_answers.hpp"
#include "simulators/scripted/scripted_user.hpp"
#include "simulators/semantic/refusals.hpp"
#include "simulators/tastes/taste_user.hpp"

namespace querist {
namespace semantic {
namespace {

/// The data's own question for a detail always draws it out. Two details may share one, so a detail that has
/// been told is passed over.
std::optional<Reply> reply_to_gold_question(const Conversation& conversation, std::string_view turn) {
  const Intent& intent = conversation.intent;
  const std::vector<std::size_t> told = elicited(intent, conversation.addressed);
  const std::string spelling = lower(trim(turn));
  for (std::size_t at = 0; at < intent.details.size(); ++at) {
    const Detail& detail = intent.details[at];
    if (is_untold(intent, at, told) && lower(trim(detail.question)) == spelling) {
      if (const auto own = std::ranges::find(intent.recorded, detail.question, &RecordedReply::question);
          own != intent.recorded.end()) {
        return Reply{.text = own->text, .details = {at}, .why = "answered: a person was asked just this"};
      }
      return Reply{
          .text = intent.kind == TaskKind::kProfile ? scripted::state_entry(intent, at).text : detail.text,
          .details = {at},
          .why = "answered: it is the data's own question for this detail"};
    }
  }
  return std::nullopt;
}

Reply reply_to_question(const Encoders& models, const Conversation& conversation, const Question& question) {
  if (std::optional<Reply> reply = refusal_of(question, conversation.prompt)) {
    return *std::move(reply);
  }
  switch (conversation.intent.kind) {
    case TaskKind::kDetails:
      return reply_about_details(models, conversation, question);
    case TaskKind::kProfile:
      return reply_about_profile(models, conversation, question);
    case TaskKind::kFacts:
      return conversation.intent.recorded.empty() ? reply_about_facts(models, conversation, question)
                                                  : recorded_reply(models, conversation.intent, question);
    case TaskKind::kAnswer:
      break;
  }
  return reply_about_request(models, conversation, question);
}

/// A user with several things to tell answers each of a turn's questions, until it has given enough.
Reply reply_to_questions(const Encoders& models, const Conversation& conversation, const Question& whole) {
  const std::vector<Question> questions = separate_questions(whole);
  if (conversation.intent.kind == TaskKind::kAnswer || !conversation.intent.recorded.empty() ||
      questions.size() < 2) {
    return reply_to_question(models, conversation, whole);
  }
  const std::size_t most = conversation.intent.kind == TaskKind::kFacts ? kMostFacts : kMostDetails;
  Reply joined;
  Strings texts;
  Strings reasons;
  for (const Question& question : questions) {
    const Reply reply = reply_to_question(models, conversation, question);
    const bool is_new = std::ranges::none_of(
        reply.details, [&](std::size_t detail) { return std::ranges::count(joined.details, detail) > 0; });
    if (is_new && joined.details.size() + reply.details.size() <= most) {
      joined.details.insert(joined.details.end(), reply.details.begin(), reply.details.end());
      texts.push_back(reply.text);
      reasons.push_back(reply.why);
    }
  }
  if (conversation.intent.kind == TaskKind::kFacts && !joined.details.empty()) {
    std::erase_if(texts, std::not_fn(is_informative));
  }
  joined.text = joined.details.empty()
                    ? texts.front()
                    : join(texts, conversation.intent.kind == TaskKind::kProfile ? "\n" : " ");
  joined.why = join(reasons, "\n");
  return joined;
}

Reply reply_to_turn(const Encoders& models, const Conversation& conversation, std::string_view turn) {
  const Intent& intent = conversation.intent;
  if (std::optional<Reply> reply = reply_to_gold_question(conversation, turn)) {
    return *std::move(reply);
  }
  if (constexpr std::size_t kLongestTurn = 4000; turn.size() > kLongestTurn) {
    return {.text = std::string(kBeSpecific), .why = "refused: it is longer than 4,000 bytes"};
  }
  if (intent.has_hidden_keys) {
    return tastes::reply_about_taste(conversation, turn);
  }
  if (const std::optional<std::string> moved =
          intent.kind == TaskKind::kDetails ? with_topics_inside(turn) : std::nullopt) {
    if (Reply reply = reply_to_questions(models, conversation, read_question(*moved));
        !reply.details.empty()) {
      return reply;
    }
  }
  // The question is tried alone first, so that what stands around it can help and never harm.
  const Question alone = read_question(turn);
  Reply reply = reply_to_questions(models, conversation, alone);
  if (!reply.details.empty()) {
    return reply;
  }
  if (const Question whole = read_question(turn, true); whole.text != alone.text) {
    if (Reply second = reply_to_question(models, conversation, whole); !second.details.empty()) {
      return second;
    }
  }
  return reply;
}

}  // namespace

Reply no_preference(const Question& question, const std::string& why) {
  return {.text = std::string(question.form == Form::kYesOrNo ? kNotInParticular : kNoPreference),
          .why = "refused: " + why};
}

}  // namespace semantic

SimulatorEntry<User> semantic_user(const std::shared_ptr<const semantic::Encoders>& models) {
  return {.listing = {.name = "semantic",
                      .about = "Understands a question with two small pretrained encoders; needs no server"},
          .revision = "1",
          .make = [models](const Setup& setup) -> User {
            setup.identify(semantic::Encoders::identity());
            // The rule for labelled facts has its own revision, so that a change to it leaves other suites'
            // runs comparable.
            if (setup.has_labelled_facts) {
              setup.identify("labelled facts 2");
            }
            return [models](const Conversation& conversation, std::string_view turn) {
              return without_final_answer(semantic::reply_to_turn(*models, conversation, turn), conversation);
            };
          },
          .explains = true,
          .fetch = [models] { models->fetch(); }};
}

}  // namespace querist
