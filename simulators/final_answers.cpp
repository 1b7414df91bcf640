#include "simulators/final_answers.hpp"

#include <algorithm>

#include "harness/core/replies.hpp"
#include "harness/text/words.hpp"

namespace querist {
namespace {

/// Where the task's own reply is "The red one" and its answer is "red", the user has nothing else to say.
bool is_the_clarification(const Intent& intent, std::string_view answer) {
  const Stems allowed = content_stems(std::string(answer) + " one");
  const Stems said = intent.details.empty() ? Stems{} : content_stems(intent.details.front().text);
  return shared_stems(said, content_stems(answer)) > 0 && std::ranges::includes(allowed, said);
}

}  // namespace

Reply without_final_answer(Reply reply, const Conversation& conversation) {
  if (conversation.intent.kind != TaskKind::kAnswer || !is_informative(reply.text)) {
    return reply;
  }
  const auto without_articles = [](std::string_view text) {
    Words words = words_of(text);
    std::erase_if(words, [](const Word& word) { return is_one_of(word.text, "a an the"); });
    return words;
  };
  const auto find = [](const Words& text, const Words& piece) {
    return std::ranges::search(text, piece, {}, &Word::text, &Word::text);
  };
  const Words request = without_articles(conversation.prompt.request);
  for (const std::string& answer : conversation.intent.gold.answers) {
    const Words wanted = without_articles(answer);
    // The "yes" of a reply answers the policy's question, and not the request.
    if (content_stems(wanted).empty() || !find(request, wanted).empty() ||
        is_the_clarification(conversation.intent, answer)) {
      continue;
    }
    for (Words said = without_articles(reply.text); !find(said, wanted).empty();
         said = without_articles(reply.text)) {
      const auto found = find(said, wanted);
      reply.text.replace(found.front().begin, found.back().end - found.front().begin, "[…]");
      reply.why += "; the final answer is blanked";
    }
  }
  return reply;
}

}  // namespace querist
