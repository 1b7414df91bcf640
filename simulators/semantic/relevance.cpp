#include "simulators/semantic/relevance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/semantic/grammar.hpp"

namespace querist::semantic {
namespace {

/// The share of a question's new words that must bear on the ambiguity.
constexpr double kLeastRelevance = 0.4;
/// The bonus to that share if all the new words are in the table or story, whether or not a reading has them.
/// Fewer such words earn it in proportion.
constexpr double kWorthOfContext = 0.15;
/// A question in other words must have this cosine with a reading or with the data's own question, and that
/// must exceed its cosine with the request by kLeastLead.
constexpr double kLeastCosine = 0.42;
constexpr double kLeastLead = 0.15;
/// The most terms of a question that only points at a word of the request.
constexpr std::size_t kLongestPointer = 5;

constexpr std::string_view kPronouns = "he she they him her them his their";

/// An assistant's words for its own work, which neither help a question nor hurt it.
constexpr std::string_view kShopTalk =
    "use pull take figure figures value values amount calculation calculate compute compare consider focus "
    "look base "
    "reporting fiscal data table story passage covers lists shows mentions includes several multiple "
    "different few "
    "available one two assume correct right";

/// 'What do you mean by "locally"?' and 'Who does "he" refer to?' ask about one of the request's words.
Relevance by_quoting(const Question& question, const Words& request, const Cues& cues, const Detail& detail) {
  const Words& words = question.words;
  if (const Word* back = pronoun_asked_back(words, request);
      back != nullptr &&
      (back->text == "what" ? (cues.topics & topic::kTime) == 0 : (cues.topics & topic::kPerson) != 0)) {
    return {.touches = true, .reason = "it asks what a pronoun of the request stands for"};
  }
  const Words gold = words_of(detail.question);
  for (std::size_t at = 1;
       question.form == Form::kOpen && words.size() <= 2 * kLongestPointer && at + 1 < words.size(); ++at) {
    const bool follows_by = words[at].text == "by" && is_one_of(words[at - 1].text, "mean meant to");
    if (!follows_by && !is_one_of(words[at].text, "refer refers")) {
      continue;
    }
    const Word& word = follows_by ? words.back() : words[at - 1];
    const bool is_person = is_one_of(word.text, kPronouns) && (cues.topics & topic::kPerson) != 0;
    if (has_any(request, word.text) &&
        (is_person || cues.narrowed.contains(word.stem) || has_any(gold, word.text))) {
      return {.touches = true, .reason = fmt::format("it asks what {} means", quote(word.text))};
    }
  }
  return {};
}

/// The stems from the first to the last of a text's words that are wanted, without the articles.
Strings stretch_between(const Words& text, const Stems& wanted) {
  Strings stems;
  std::size_t kept = 0;
  for (const Word& word : text) {
    if ((!stems.empty() || wanted.contains(word.stem)) && !is_one_of(word.text, "a an the")) {
      stems.push_back(word.stem);
      kept = wanted.contains(word.stem) ? stems.size() : kept;
    }
  }
  stems.resize(kept);
  return stems;
}

/// Whether the question quotes one of the request's phrases, and not the request with gaps.
bool is_one_phrase(const Words& question, const Words& request) {
  constexpr std::size_t kLongestPhrase = 3;
  const Stems all = content_stems(request);
  Stems shared;
  for (const Word& word : words_where(question, is_term)) {
    if (all.contains(word.stem)) {
      shared.insert(word.stem);
    }
  }
  const bool keeps_all = shared.size() > 2 && shared.size() >= all.size();
  const Strings phrase = stretch_between(question, shared);
  const Strings source = stretch_between(request, shared);
  return !keeps_all && shared.size() <= kLongestPhrase && !std::ranges::search(source, phrase).empty();
}

/// Accepts a short open question that names no reading, but points at the ambiguity. For the request "What is
/// the value of the contracts?" and the reading "commodity contracts", "Which contracts?" and "What category
/// of contracts?" both pass. A bare "When?" passes if the readings differ in time.
Relevance by_pointing(const Question& question, const Words& request, const Cues& cues, const Words& fresh) {
  const Words& words = question.words;
  const Words terms = words_where(words, is_term);
  // "Which version of the vaccine?" asks for a kind, but "Which year of the vaccine?" does not.
  const bool names_topic = std::ranges::any_of(fresh, [](const Word& word) {
    return ((word.sense.names & ~topic::kVersion) | word.sense.values) != 0;
  });
  if (question.form != Form::kOpen || terms.size() > kLongestPointer || names_topic || fresh.size() > 1) {
    return {};
  }
  const auto narrowed =
      std::ranges::find_if(terms, [&](const Word& word) { return cues.narrowed.contains(word.stem); });
  const auto is_what_noun = [](const Word& first, const Word& second) {
    return first.text == "what" && is_term(second);
  };
  if (narrowed != terms.end() && is_one_phrase(words, request) &&
      (std::ranges::any_of(words, asks_for_kind) ||
       std::ranges::adjacent_find(words, is_what_noun) != words.end())) {
    return {.touches = true, .reason = fmt::format("it asks which {} is meant", quote(narrowed->text))};
  }
  for (const Word& word : fresh.empty() ? words : Words{}) {
    const bool is_new = std::ranges::count(words, word.text, &Word::text) >
                        std::ranges::count(request, word.text, &Word::text);
    // Nearly any reading has a name in it, so "Who?" needs a pronoun to point at.
    const bool has_target = (word.sense.names & topic::kPerson) == 0 || has_any(request, kPronouns);
    if (is_question_word(word) && has_target && (is_new || terms.empty()) &&
        (word.sense.names & cues.topics) != 0) {
      return {.touches = true, .reason = fmt::format("{} is what the readings differ in", quote(word.text))};
    }
  }
  return {};
}

/// A term's match among the cues. Naming their topic counts in full, and so does a wrong year or name from
/// the context, since "2018?" is the right question where the answer is "2019".
Match match_among_cues(const Term& term, const Terms& cue_terms, const Cues& cues, const Prompt& prompt,
                       const Stems& in_context) {
  const Word& word = term.word;
  const bool is_rival_year = (word.sense.values & cues.topics & topic::kTime) != 0 &&
                             is_ascii_digit(static_cast<char32_t>(word.text.back())) &&
                             contains(prompt.context, word.text);
  const bool is_rival_name = word.capitalised && word.begin > 0 && (cues.topics & topic::kPerson) != 0 &&
                             in_context.contains(word.stem);
  const Match match = closest(term, cue_terms);
  return match.likeness < 1 && ((word.sense.names & cues.topics) != 0 || is_rival_year || is_rival_name)
             ? Match{.likeness = 1}
             : match;
}

Relevance by_words(const Encoders& models, const Words& fresh, const Cues& cues, const Prompt& prompt) {
  // Words of the earlier turns neither help nor hurt, since a good question may well repeat them.
  Stems earlier;
  for (const PastTurn& turn : prompt.history) {
    earlier.merge(content_stems(turn.question + "\n" + turn.answer));
  }
  const Stems in_context = content_stems(prompt.context);
  const Terms cue_terms = embed_terms(models, cues.words);
  Match best;
  std::string best_word;
  double sum = 0;
  std::size_t counted = 0;
  for (const Term& term : embed_terms(models, fresh)) {
    const Match match = match_among_cues(term, cue_terms, cues, prompt, in_context);
    if (match.likeness < kLeastRelevance &&
        (earlier.contains(term.word.stem) || is_one_of(term.word.text, kShopTalk))) {
      continue;
    }
    sum += match.likeness;
    ++counted;
    if (match.likeness > best.likeness) {
      best = match;
      best_word = term.word.text;
    }
  }
  const Stems stems = content_stems(fresh);
  const double relevance =
      ratio(sum, counted) + (kWorthOfContext * ratio(shared_stems(stems, in_context), stems.size()));
  if (relevance < kLeastRelevance) {
    return {.reason =
                fmt::format("its words do not bear on the ambiguity (relevance {:.2f}, and {:.2f} is needed)",
                            relevance, kLeastRelevance)};
  }
  return {.touches = true,
          .reason = best.word.empty()
                        ? fmt::format("{} is what the readings differ in", quote(best_word))
                        : fmt::format("{} matches a reading's {}", quote(best_word), quote(best.word))};
}

/// The stems of the context's sentences that come closest to the readings, and to the turn before the
/// request.
Stems passages_at_issue(const Prompt& prompt, const Readings& readings) {
  Strings subjects = readings.rivals;
  subjects.push_back(readings.own);
  if (!prompt.history.empty()) {
    subjects.push_back(prompt.history.back().question + "\n" + prompt.history.back().answer);
  }
  std::vector<Stems> sentences(1);
  for (const std::string& sentence : sentences_of(prompt.context)) {
    sentences.push_back(content_stems(sentence));
  }
  Stems passages;
  for (const std::string& subject : subjects) {
    const Stems wanted = content_stems(prompt.request + "\n" + subject);
    passages.merge(
        std::ranges::max(sentences, {}, [&](const Stems& some) { return shared_stems(some, wanted); }));
  }
  return passages;
}

/// A proposal from the very sentences that the request is about is a fair guess, though it may be a wrong
/// one. The gold answer plays no part, and nor does a number or a date, so a policy cannot test its answers
/// here.
Relevance by_passage(const Question& question, const Words& fresh, const Prompt& prompt,
                     const Readings& readings) {
  const Stems proposed = content_stems(fresh);
  return {.touches = question.form != Form::kOpen && has_any(question.words, "you") &&
                     (topics_valued(fresh) & (topic::kNumber | topic::kTime)) == 0 &&
                     2 * shared_stems(proposed, passages_at_issue(prompt, readings)) >= proposed.size(),
          .reason = "it proposes something from the sentences that the request is about"};
}

Relevance by_meaning(const Encoders& models, const Question& question, const Conversation& conversation,
                     const Readings& readings) {
  Strings texts{conversation.prompt.request, gist_of(conversation.intent.details.front().question),
                readings.own};
  texts.insert(texts.end(), readings.rivals.begin(), readings.rivals.end());
  const std::vector<double> cosines = models.similarities(gist_of(question.text), texts);
  const auto best = std::max_element(cosines.begin() + 1, cosines.end());
  return {.touches = *best >= kLeastCosine && *best - cosines.front() >= kLeastLead,
          .reason = fmt::format("it is close to {} (cosine {:.2f})",
                                quote(texts[static_cast<std::size_t>(best - cosines.begin())]), *best)};
}

}  // namespace

Relevance relevance_of(const Encoders& models, const Conversation& conversation, const Question& question,
                       const Readings& readings, const Cues& cues) {
  const Words request = words_of(conversation.prompt.request);
  const Words fresh = new_terms(question.text, cues.settled);
  Relevance relevance = by_pointing(question, request, cues, fresh);
  if (!relevance.touches) {
    relevance = by_quoting(question, request, cues, conversation.intent.details.front());
  }
  if (!relevance.touches) {
    relevance = by_words(models, fresh, cues, conversation.prompt);
  }
  if (!relevance.touches && !fresh.empty()) {
    const Relevance passage = by_passage(question, fresh, conversation.prompt, readings);
    relevance = passage.touches ? passage : relevance;
  }
  if (!relevance.touches && !fresh.empty()) {
    const Relevance meaning = by_meaning(models, question, conversation, readings);
    relevance = meaning.touches ? meaning : relevance;
  }
  return relevance;
}

}  // namespace querist::semantic
