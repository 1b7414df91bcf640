#include "simulators/final_answers.hpp"

#include <algorithm>

#include "harness/core/replies.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// Where the task's own reply is "The red one" and its answer is "red", the user has nothing else to say.
bool is_the_clarification(const Intent& intent, std::string_view answer) {
  const Stems allowed = content_stems(std::string(answer) + " one");
  const Stems said = intent.details.empty() ? Stems{} : content_stems(intent.details.front().text);
  return shared_stems(said, content_stems(answer)) > 0 && std::ranges::includes(allowed, said);
}

/// The words without articles, accents or the commas of numbers, so that "Núñez" is "Nunez".
Words bare_words(std::string_view text) {
  Words words = words_of(text);
  std::erase_if(words, [](const Word& word) { return is_one_of(word.text, "a an the"); });
  for (Word& word : words) {
    std::u32string letters = decode(nfd(word.text));
    std::erase_if(letters,
                  [](char32_t letter) { return letter == ',' || (letter >= 0x300 && letter <= 0x36F); });
    word.text = encode(letters);
  }
  return words;
}

/// The first stretch of the text that spells the phrase, however either is cut into words.
std::span<const Word> find_phrase(const Words& text, const Words& phrase) {
  std::string wanted;
  std::ranges::for_each(phrase, [&](const Word& word) { wanted += word.text; });
  for (auto first = text.begin(); first != text.end(); ++first) {
    std::string spelled;
    for (auto last = first; last != text.end() && wanted.starts_with(spelled); ++last) {
      spelled += last->text;
      if (spelled == wanted) {
        return {first, last + 1};
      }
    }
  }
  return {};
}

}  // namespace

Reply without_final_answer(Reply reply, const Conversation& conversation) {
  if (conversation.intent.kind != TaskKind::kAnswer || !is_informative(reply.text)) {
    return reply;
  }
  const Words request = bare_words(conversation.prompt.request);
  for (const std::string& answer : conversation.intent.gold.answers) {
    const Words wanted = bare_words(answer);
    // The "yes" of a reply answers the policy's question, and not the request.
    if (content_stems(wanted).empty() || !find_phrase(request, wanted).empty() ||
        is_the_clarification(conversation.intent, answer)) {
      continue;
    }
    for (Words said = bare_words(reply.text); !find_phrase(said, wanted).empty();
         said = bare_words(reply.text)) {
      const std::span<const Word> found = find_phrase(said, wanted);
      reply.text.replace(found.front().begin, found.back().end - found.front().begin, "[…]");
      reply.why += "; the final answer is blanked";
    }
  }
  return reply;
}

}  // namespace querist
