#include "simulators/llm_simulators.hpp"

#include <memory>

#include "harness/core/replies.hpp"
#include "harness/io/json.hpp"
#include "harness/models/model.hpp"
#include "harness/models/prompt_file.hpp"
#include "metrics/answers/normalize.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/free_text.hpp"
#include "simulators/speaker.hpp"

namespace querist {
namespace {

using models::ChatReply;

/// What the user wants, and never the answer to it.
std::string wish_of(const models::PromptFile& prompt, const Intent& intent) {
  if (intent.details.empty()) {
    return prompt.fill("clear");
  }
  const Detail& first = intent.details.front();
  return intent.description.empty()
             ? prompt.fill("reading", {{"question", first.question}, {"reply", first.text}})
             : intent.description;
}

Reply reply_as_user(Speaker& speaker, const Conversation& conversation, std::string_view question) {
  const models::PromptFile& prompt = speaker.prompt();
  std::string dialogue;
  for (const Exchange& exchange : conversation.dialogue) {
    dialogue += prompt.fill("exchange",
                            {{"question", speaker.quoted(exchange.question)}, {"reply", exchange.reply}}) +
                "\n";
  }
  // The table or story holds the answer, which a user who could read it might give away.
  std::string context;
  for (const PastTurn& turn : conversation.prompt.history) {
    context += turn.question + "\n";
  }
  const std::string text = speaker.say(
      {.messages = {{"system", prompt.fill("system", {{"be_specific", std::string(kBeSpecific)},
                                                      {"no_preference", std::string(kNoPreference)}})},
                    {"user",
                     prompt.fill(
                         "turn",
                         {{"earlier",
                           context.empty() ? "" : prompt.fill("earlier", {{"questions", context}}) + "\n\n"},
                          {"request", conversation.prompt.request},
                          {"intent", wish_of(prompt, conversation.intent)},
                          {"dialogue", dialogue},
                          {"question", speaker.quoted(question)}})}},
       .seed = conversation.seed,
       .stand_in = "This stands in for a reply of the usual length, which states one detail."},
      // What was cut off may be reasoning that quotes the intent, before its closing tag.
      [](const ChatReply& reply) { return !reply.text.empty() && !reply.truncated; });
  for (const std::string_view stock : {kNoPreference, kBeSpecific}) {
    if (normalize_answer(text) == normalize_answer(stock)) {
      return {.text = std::string(stock)};
    }
  }
  return {.text = text, .detail = detail_in(conversation, question, text)};
}

/// Exactly one JSON object, perhaps in a code fence, with one true or false.
std::optional<bool> verdict_in(const std::string& text) {
  const std::optional<Json> object = models::json_in(text);
  if (!object || !object->has("delivered") || split(text, "\"delivered\"").size() != 2) {
    return std::nullopt;
  }
  const std::string value = (*object)["delivered"].dump();
  return value == "true" || value == "false" ? std::optional(value == "true") : std::nullopt;
}

std::vector<bool> judge_each(Speaker& speaker, const std::vector<Detail>& details, std::string_view output) {
  const std::string fenced = speaker.quoted(judged_text(output));
  std::vector<bool> delivered;
  for (const Detail& detail : details) {
    const std::string text = speaker.say(
        {.messages = {{"system", speaker.prompt().fill("system")},
                      {"user",
                       speaker.prompt().fill("turn", {{"output", fenced}, {"check", detail.question}})}},
         .schema = models::object_schema({{"delivered", R"({"type":"boolean"})"}}),
         .stand_in = R"({"delivered": false})"},
        [](const ChatReply& reply) { return verdict_in(reply.text).has_value(); });
    delivered.push_back(verdict_in(text) == true);
  }
  return delivered;
}

}  // namespace

SimulatorEntry<User> llm_user() {
  return {.listing = {.name = "llm",
                      .about = "A served model that holds the intent",
                      .options = models::model_options("1024"),
                      .argument = "MODEL"},
          .revision = "1",
          .make = [](const Setup& setup) -> User {
            return [speaker = std::make_shared<Speaker>("user", setup)](const Conversation& conversation,
                                                                        std::string_view question) {
              return reply_as_user(*speaker, conversation, question);
            };
          }};
}

SimulatorEntry<Judge> llm_judge() {
  return {.listing = {.name = "llm",
                      .about = "A served model, called once for each detail",
                      .options = models::model_options("1024"),
                      .argument = "MODEL"},
          .revision = "1",
          .make = [](const Setup& setup) -> Judge {
            return [speaker = std::make_shared<Speaker>("judge", setup)](const std::vector<Detail>& details,
                                                                         std::string_view output) {
              return judge_each(*speaker, details, output);
            };
          }};
}

}  // namespace querist
