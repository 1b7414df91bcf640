// The user of the question-answering suites: it says what it meant if a question touches the ambiguity.
#include <algorithm>

#include "harness/core/replies.hpp"
#include "simulators/semantic/proposals.hpp"
#include "simulators/semantic/relevance.hpp"
#include "simulators/semantic/semantic_user.hpp"

namespace querist::semantic {

Reply reply_about_request(const Encoders& models, const Conversation& conversation,
                          const Question& question) {
  const Intent& intent = conversation.intent;
  const Words request = words_of(conversation.prompt.request);
  const Readings readings = intent.details.empty() ? Readings{} : readings_of(intent);
  const Cues cues =
      intent.details.empty() ? Cues{.settled = content_stems(request)} : cues_of(request, intent, readings);
  const Words fresh = new_terms(question.text, cues.settled);
  if (question.form == Form::kYesOrNo && fresh.empty() && std::ranges::any_of(question.words, is_term) &&
      is_negative(question.words) == is_negative(request)) {
    return {.text = std::string(kAsRequested), .why = "refused: it asks only about what the request says"};
  }
  if (intent.details.empty()) {
    return no_preference(question, "the request is clear, so there is nothing to add");
  }
  Relevance relevance = relevance_of(models, conversation, question, readings, cues);
  Reply reply{.text = readings.statement, .details = {0}, .why = "answered: " + relevance.reason};
  if (question.form == Form::kYesOrNo && !fresh.empty()) {
    const Agreement agreement = agreement_with(models, question, readings, cues, conversation.prompt.context);
    if (agreement.is_yes) {
      reply.text.insert(0, *agreement.is_yes ? "Yes. " : "No. ");
    }
    reply.why = relevance.touches ? reply.why + "; " + agreement.reason : "answered: " + agreement.reason;
    relevance.touches = relevance.touches || agreement.is_yes == true;
  }
  return relevance.touches ? reply : no_preference(question, relevance.reason);
}

}  // namespace querist::semantic
