#include "simulators/semantic/grammar.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "harness/core/numbers.hpp"
#include "simulators/semantic/terms.hpp"

namespace querist::semantic {
namespace {

constexpr std::string_view kArticles = "a an the its their your";
constexpr std::string_view kPrepositions = "of in on at to from by for with about as into";

/// Whether these are two small words that no sentence puts together, as in "the of" and "with is".
bool is_misplaced(const Word& first, const Word& second) {
  if (first.clause != second.clause || second.capitalised) {
    return false;
  }
  if (is_one_of(first.text, "a an the")) {
    return second.sense.role == WordRole::kFunction && !is_one_of(second.text, "very us s e");
  }
  return (is_question_word(first) && is_question_word(second)) ||
         (is_one_of(first.text, "its their your") && is_one_of(second.text, kPrepositions)) ||
         (is_one_of(first.text, "of with to at in on from by") &&
          is_one_of(second.text, "is are was were did has")) ||
         (is_one_of(first.text, "of with at is are") && second.text == "and") ||
         (is_one_of(first.text, "in on with and is was") && second.text == "of");
}

std::size_t count_misplaced(std::span<const Word> words) {
  std::size_t count = 0;
  for (std::size_t at = 1; at < words.size(); ++at) {
    count += is_misplaced(words[at - 1], words[at]) ? 1U : 0U;
  }
  return count;
}

/// Whether some clause has more than `bare` content words in a row. After an article, a question word or
/// "of", the limit is `in_phrase` instead. Names do not count.
bool has_keyword_run(std::span<const Word> words, std::size_t bare, std::size_t in_phrase) {
  std::size_t run = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool goes_on = at > 0 && words[at].clause == words[at - 1].clause;
    const bool is_name = words[at].capitalised && at > 0;
    run = goes_on ? run : 0;
    run = words[at].is_content() && !is_name ? run + 1 : 0;
    const bool is_in_phrase =
        at >= run && (is_one_of(words[at - run].text, kArticles) || is_question_word(words[at - run]) ||
                      words[at - run].text == "of");
    if (run > (is_in_phrase ? in_phrase : bare)) {
      return true;
    }
  }
  return false;
}

/// Whether three topics are named with nothing between them: "time person place".
bool has_topics_in_a_row(const Words& words) {
  Topics named = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool goes_on = at > 0 && words[at].clause == words[at - 1].clause;
    named = words[at].sense.names == 0 ? 0 : (goes_on ? named : 0) | std::bit_floor(words[at].sense.names);
    if (std::popcount(named) > 2) {
      return true;
    }
  }
  return false;
}

/// Whether a few words come in an order that no question has: "season where time?", "who when?" or "did of
/// movie?"
bool is_jumbled(const Words& words) {
  constexpr std::size_t kLongest = 4;
  if (words.size() < 2 || words.size() > kLongest || words.front().clause != words.back().clause ||
      has_any(words, "and or")) {
    return false;
  }
  const Word& first = words.front();
  const bool opens_with_preposition = is_one_of(first.text, kPrepositions);
  const auto is_stray = [](const Word& before, const Word& word) {
    return is_question_word(word) && !is_one_of(before.text, kPrepositions) && !is_command(before) &&
           !is_one_of(before.text, "so but exactly mean me know during");
  };
  // A bare "Which" needs a noun, and "Which they remove?" and "Which located?" have none.
  const Word& last = words.back();
  const bool lacks_noun =
      first.text == "which" && std::ranges::none_of(words, is_auxiliary) &&
      (is_one_of(words[1].text, "he she it they ever") || is_one_of(last.text, "before after next like") ||
       (words.size() == 2 && last.text.ends_with("ed") && last.stem != last.text));
  const auto but_last = std::span(words).first(words.size() - 1);
  return std::ranges::count_if(words, is_question_word) > 1 || lacks_noun ||
         std::ranges::adjacent_find(but_last, is_stray) != but_last.end() ||
         ((opens_with_preposition || is_auxiliary(first)) && is_one_of(words[1].text, kPrepositions) &&
          first.text != "as") ||
         (opens_with_preposition && std::ranges::any_of(words, is_auxiliary) && !is_question_word(words[1]));
}

/// A question has a question word, a verb before its subject, or a choice. A mere phrase, such as "In the
/// fridge?", must at least start as one.
bool is_shaped_as_question(const Words& words) {
  const Word& first = words.front();
  const Word& last = words.back();
  const auto verb = std::ranges::find_if(words, is_auxiliary);
  const bool starts_clause =
      verb != words.end() && (verb == words.begin() || (verb - 1)->clause != verb->clause);
  const bool has_question_word = std::ranges::any_of(words, is_question_word);
  if (is_one_of(last.text, "the an and or") ||
      (is_one_of(last.text, kPrepositions) && verb == words.end() && !has_any(words, "you") &&
       !is_question_word(first)) ||
      (words.size() > 1 && is_auxiliary(last) && is_question_word(words.end()[-2]))) {
    return false;
  }
  // "The year?" is still only a keyword, where "The first year?" proposes one.
  const bool is_bare_topic = last.sense.names != 0 && topics_valued(words) == 0 &&
                             std::ranges::none_of(std::span(words).subspan(1), &Word::capitalised);
  const bool starts_phrase =
      words.size() > 1 &&
      (((is_one_of(first.text, kArticles) || is_one_of(first.text, kPrepositions)) && !is_bare_topic) ||
       is_command(first) || is_one_of(first.text, "before after during any got i let please"));
  return has_question_word || starts_clause || starts_phrase || has_any(words, "you or");
}

/// Whether the words are mostly single items between commas and conjunctions: "Which year, version or
/// country?"
bool is_enumeration(const Words& words, bool has_verb) {
  constexpr std::size_t kMostOptions = 6;
  const auto is_item = [](const Word& word) {
    return word.is_content() && !asks_for_kind(word) && word.text != "one";
  };
  std::size_t lone = 0;
  std::size_t bare = 0;
  std::size_t topics = 0;
  for (const Words& part : parts_of({.words = words})) {
    lone += part.size() == 1 ? 1U : 0U;
    if (const Words items = words_where(part, is_item); items.size() == 1) {
      ++bare;
      topics += items.front().sense.names != 0 ? 1U : 0U;
    }
  }
  const bool has_options = has_any(words, "or");
  const bool is_chain = std::cmp_greater_equal(std::ranges::count(words, "or", &Word::text), kMostOptions) &&
                        words.front().clause == words.back().clause;
  if (is_chain || (!has_options && lone > 2 && ratio(lone, words.size()) > 0.7)) {
    return true;
  }
  return ratio(bare, std::ranges::count_if(words, is_item)) > 0.7 &&
         (topics > 2 || bare > (has_verb || has_options ? kMostOptions : 2));
}

}  // namespace

bool is_word_list(const Question& question) {
  constexpr std::size_t kLongestRunInSentence = 8;
  constexpr std::size_t kWordsForOneSlip = 15;
  const Words& words = question.words;
  const bool has_verb = has_any(words, "you who") || std::ranges::any_of(words, is_auxiliary);
  const bool may_run_on = has_verb || question.form == Form::kChoice;
  return !is_shaped_as_question(words) || is_jumbled(words) ||
         count_misplaced(words) > words.size() / kWordsForOneSlip ||
         has_keyword_run(words, may_run_on ? kLongestRunInSentence : 2,
                         may_run_on ? kLongestRunInSentence : 4) ||
         has_topics_in_a_row(words) || is_enumeration(head_of(question), has_verb) ||
         is_enumeration(words, has_verb);
}

const Word* pronoun_asked_back(const Words& question, const Words& request) {
  const auto [asked, pronoun] = std::ranges::mismatch(question, request, {}, &Word::text, &Word::text);
  const bool is_replaced =
      asked != question.end() && pronoun != request.end() && is_one_of(asked->text, "who whom whose what") &&
      is_one_of(pronoun->text, "he she they it him her them his their its this that these those");
  return is_replaced && std::ranges::equal(asked + 1, question.end(), pronoun + 1, request.end(), {},
                                           &Word::text, &Word::text)
             ? &*asked
             : nullptr;
}

bool is_prose(std::span<const Word> words) {
  constexpr std::size_t kLongestTag = 6;
  constexpr std::size_t kLongestRunInProse = 9;
  if (words.size() <= kLongestTag) {
    return true;
  }
  const auto conjunctions = static_cast<std::size_t>(
      std::ranges::count_if(words, [](const Word& word) { return is_one_of(word.text, "and or"); }));
  const auto clauses = static_cast<std::size_t>(words.back().clause - words.front().clause) + 1;
  return 4 * conjunctions <= words.size() && 2 * clauses <= words.size() && count_misplaced(words) < 2 &&
         !has_keyword_run(words, kLongestRunInProse, kLongestRunInProse);
}

}  // namespace querist::semantic
