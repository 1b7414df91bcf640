// The user of the question-answering suites: it says what it meant if a question touches the ambiguity.
#include <algorithm>

#include "harness/core/numbers.hpp"
#include "harness/core/replies.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/scripted/scripted_user.hpp"

namespace querist::scripted {
namespace {

constexpr double kLeastPrecision = 0.3;
constexpr std::size_t kMostMisses = 10;
/// The most content words of a question that only points at something.
constexpr std::size_t kLongestPointer = 4;

/// What sets the readings apart from the request.
struct Cues {
  Stems stems;
  Topics topics = 0;
  /// The request's words that a reading makes more specific: "contracts", where the request says "contracts"
  /// and the reply says "commodity contracts".
  Stems narrowed;
};

Cues cues_of(const Intent& intent, const Stems& request) {
  Cues cues;
  const auto add = [&](std::string_view text, bool names_count) {
    const Words words = words_of(text);
    for (std::size_t at = 0; at < words.size(); ++at) {
      const Word& word = words[at];
      if (!word.is_content() || request.contains(word.stem)) {
        continue;
      }
      cues.stems.insert(word.stem);
      for (const std::size_t beside : {at - 1, at + 1}) {
        if (beside < words.size() && request.contains(words[beside].stem)) {
          cues.narrowed.insert(words[beside].stem);
        }
      }
      cues.topics |= word.sense.values | (names_count ? word.sense.names : 0);
      const bool is_name =
          word.capitalised && at > 0 && word.sentence == words[at - 1].sentence && word.sense.values == 0;
      cues.topics |= is_name ? topic::kPerson : 0;
    }
  };
  const Detail& detail = intent.details.front();
  add(detail.question, true);
  std::set<std::string_view> texts(intent.alternatives.begin(), intent.alternatives.end());
  texts.insert({detail.text, intent.description});
  std::ranges::for_each(texts, [&](std::string_view text) { add(text, false); });
  if (intent.alternatives.empty()) {
    cues.narrowed.merge(content_stems(detail.text + "\n" + detail.question));
  }
  return cues;
}

Stems history_stems(const Prompt& prompt) {
  Stems stems;
  for (const PastTurn& turn : prompt.history) {
    stems.merge(content_stems(turn.question + "\n" + turn.answer));
  }
  return stems;
}

/// The words of the sentence, or table row, that holds the most of the answer that the user is after.
Stems evidence_stems(const Prompt& prompt, const Intent& intent) {
  const Stems answer = content_stems(join(intent.gold.answers, "\n"));
  Stems evidence;
  for (const std::string& sentence : sentences_of(prompt.context)) {
    if (Stems stems = content_stems(sentence); shared_stems(stems, answer) > shared_stems(evidence, answer)) {
      evidence = std::move(stems);
    }
  }
  return evidence;
}

/// Whether the question copies a long run of the context. That is no question, whatever it happens to hold.
bool recites(const Words& question, const Words& context) {
  constexpr std::size_t kLongestQuotation = 8;
  for (std::size_t at = 0; at + kLongestQuotation < question.size(); ++at) {
    const auto run = std::span(question).subspan(at, kLongestQuotation + 1);
    if (!std::ranges::search(context, run, {}, &Word::text, &Word::text).empty()) {
      return true;
    }
  }
  return false;
}

/// Whether a question with no new content word still points at the ambiguity. "Which contracts?" does if the
/// reply is "commodity contracts", and a bare "When?" does if the readings differ in time.
bool asks_for_slot(const Question& question, const Words& request, const Cues& cues) {
  const Stems asked = content_stems(question.words);
  // The request with a word dropped, or in another order, is still the request.
  const auto kept = std::ranges::count_if(request, [&](const Word& word) {
    return is_one_of(word.text, "a an the") ||
           std::ranges::find(question.words, word.text, &Word::text) != question.words.end();
  });
  if (question.repeats_request || (request.size() > 1 && ratio(kept, request.size()) > 0.75)) {
    return false;
  }
  const auto in_request = [&](const Word& word) {
    return std::ranges::find(request, word.text, &Word::text) != request.end();
  };
  return std::ranges::any_of(question.words, [&](const Word& word) {
    const bool picks_one = is_one_of(word.text, "which kind type sort") && asked.size() <= kLongestPointer &&
                           shared_stems(asked, cues.narrowed) > 0;
    return !in_request(word) && (picks_one || (word.sense.names & cues.topics) != 0);
  });
}

bool touches_ambiguity(const Conversation& conversation, const Question& question) {
  const Words& request_words = question.request;
  const Stems request = content_stems(request_words);
  const Cues cues = cues_of(conversation.intent, request);
  // A long question gets no benefit of the doubt: it is bound to hold some word of the history, and some
  // date.
  const bool is_short = content_stems(question.words).size() <= kMostMisses;
  const Stems background = is_short ? history_stems(conversation.prompt) : Stems{};
  const bool reply_is_dated = is_short && (topics_valued(words_of(conversation.intent.details.front().text)) &
                                           cues.topics & topic::kTime) != 0;

  Stems hits;
  Stems misses;
  bool has_new_word = false;
  for (const Word& word : question.words) {
    if (!word.is_content() || request.contains(word.stem)) {
      continue;
    }
    has_new_word = true;
    // A wrong guess from the context is still the right question: "2018?" gets "2019".
    const bool rival_date = reply_is_dated && (word.sense.values & topic::kTime) != 0 &&
                            contains(conversation.prompt.context, word.text);
    if (cues.stems.contains(word.stem) || (word.sense.names & cues.topics) != 0) {
      hits.insert(word.stem);
    } else if (rival_date) {
      hits.insert("date");
    } else if (!background.contains(word.stem)) {
      misses.insert(word.stem);
    }
  }
  if (!has_new_word) {
    return asks_for_slot(question, request_words, cues);
  }
  if (hits.empty() && !misses.empty() && misses.size() <= kLongestPointer) {
    return 2 * shared_stems(misses, evidence_stems(conversation.prompt, conversation.intent)) > misses.size();
  }
  return misses.size() <= kMostMisses && ratio(hits.size(), hits.size() + misses.size()) >= kLeastPrecision;
}

/// Rewords the data's reply so that it stands alone. Its "Yes" or "No, ..." answers the data's own question,
/// and would mislead after any other. So "Yes" to "Do you mean the film?" becomes "I mean the film."
std::string self_contained(const Detail& detail) {
  const Words reply = words_of(detail.text);
  if (reply.empty() || !is_one_of(reply.front().text, "yes no")) {
    return detail.text;
  }
  if (reply.size() > 1) {
    return reply[1].clause == reply[0].clause && reply[1].text != "i"
               ? detail.text
               : as_sentence(detail.text.substr(reply[1].begin));
  }
  const Words question = words_of(detail.question);
  const auto subject = std::ranges::find_if(question, [](const Word& word) {
    return word.sense.role != WordRole::kFraming && !is_one_of(word.text, "do are would you to about");
  });
  std::string meant = detail.question.substr(subject == question.end() ? 0 : subject->begin);
  std::erase(meant, '?');
  return as_sentence((reply.front().text == "yes" ? "I mean " : "I do not mean ") + meant);
}

}  // namespace

Reply reply_about_request(const Conversation& conversation, const Question& question) {
  if (recites(question.words, words_of(conversation.prompt.context))) {
    return {.text = std::string(kBeSpecific)};
  }
  if (conversation.intent.details.empty() || !touches_ambiguity(conversation, question)) {
    return {.text = std::string(kNoPreference)};
  }
  return {.text = self_contained(conversation.intent.details.front()), .details = {0}};
}

}  // namespace querist::scripted
