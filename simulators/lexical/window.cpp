#include "simulators/lexical/window.hpp"

#include <algorithm>

namespace querist::lexical {
namespace {

bool in_clause_of(const Words& text, std::size_t at, std::size_t other) {
  return at < text.size() && text[at].clause == text[other].clause;
}

bool in_sentence_of(const Words& text, std::size_t at, std::size_t other) {
  return at < text.size() && text[at].sentence == text[other].sentence;
}

bool is_negator(const Word& word) { return word.sense.role == WordRole::kNegator; }

/// "No clouds in the blue sky" leaves the sky alone, but "no dogs, birds or cats" reaches the cats.
bool is_negated_before(const Words& text, std::size_t first) {
  constexpr std::size_t kReach = 4;
  bool in_alternatives = false;
  for (std::size_t at = first - 1; in_sentence_of(text, at, first); --at) {
    const Word& word = text[at];
    in_alternatives = in_alternatives || is_one_of(word.text, "or");
    if (first - at > (in_alternatives ? 2 * kReach : kReach) ||
        (!in_alternatives && !in_clause_of(text, at, first))) {
      return false;
    }
    if (is_negator(word)) {
      return true;
    }
    if (is_one_of(word.text, "and but while in on at by against near")) {
      return at > 0 && text[at - 1].text == "not";
    }
  }
  return false;
}

}  // namespace

bool is_key(const Word& word) {
  return word.is_content() &&
         !is_one_of(word.text,
                    "color colors colored present scene image picture visible seen shown depicted total time "
                    "located positioned made appears features");
}

bool is_negated(const Window& window) {
  Window scope = window;
  std::size_t end = window.last + 1;
  while (in_clause_of(window.text, end, window.last) && !is_key(window.text[end])) {
    ++end;
  }
  scope.last = in_clause_of(window.text, end, window.last) ? window.last : end - 1;
  return std::ranges::any_of(scope.words(), is_negator) || is_negated_before(window.text, window.first);
}

bool is_in_word_list(const Window& window) {
  constexpr std::size_t kReach = 10;
  constexpr std::ptrdiff_t kLongestTag = 6;
  const Window wide{.text = window.text,
                    .first = window.first - std::min(window.first, kReach),
                    .last = std::min(window.last + kReach, window.text.size() - 1)};
  const std::span<const Word> around = wide.words();
  const auto clause_length = std::ranges::count(around, window.text[window.first].clause, &Word::clause);
  const bool is_tag = in_clause_of(window.text, window.last, window.first) && clause_length >= 2 &&
                      clause_length <= kLongestTag;
  if (is_tag || around.size() <= kReach) {
    return false;
  }
  // Prose has articles, each before a word of its own phrase. A list has none, or has them in a heap.
  const auto is_article = [](const Word& word) { return is_one_of(word.text, "a an the its their"); };
  std::size_t in_phrases = 0;
  std::size_t astray = 0;
  for (std::size_t at = wide.first; at <= wide.last; ++at) {
    if (is_article(window.text[at])) {
      ++(in_clause_of(window.text, at + 1, at) && window.text[at + 1].sense.role != WordRole::kFunction
             ? in_phrases
             : astray);
    }
  }
  return in_phrases <= astray;
}

Stems nouns_after(const Words& text, std::size_t value) {
  // "Two small, fluffy dogs" runs on past its comma; "the car is red, trees sway" does not.
  const bool is_predicate = value > 0 && is_one_of(text[value - 1].text, "is are");
  Stems nouns;
  for (std::size_t at = value + 1; in_sentence_of(text, at, value); ++at) {
    const bool between_values =
        nouns.empty() && text[at].text == "and" && at + 1 < text.size() && is_value(text[at + 1]);
    const bool past_comma = !in_clause_of(text, at, at - 1) && (is_predicate || !nouns.empty());
    if (past_comma || (!text[at].is_content() && !between_values)) {
      break;
    }
    if (is_key(text[at]) && !is_value(text[at])) {
      nouns.insert(text[at].stem);
    }
  }
  return nouns;
}

Stems owners_of(const Words& text, std::size_t value) {
  Stems nouns = nouns_after(text, value);
  if (!nouns.empty()) {
    return nouns;
  }
  for (std::size_t at = value - 1; in_sentence_of(text, at, value); --at) {
    if (is_key(text[at]) && !is_value(text[at])) {
      nouns.insert(text[at].stem);
    } else if (!nouns.empty()) {
      break;
    }
  }
  return nouns;
}

bool is_hedged(const Words& text, std::size_t value, const Stems& expected) {
  const Topics kind = text[value].sense.values & kBoundValues;
  const auto in_run = [&](std::size_t at) {
    return in_sentence_of(text, at, value) &&
           ((text[at].sense.values & kind) != 0 || is_one_of(text[at].text, "and or"));
  };
  Window run{.text = text, .first = value, .last = value};
  while (in_run(run.first - 1)) {
    --run.first;
  }
  while (in_run(run.last + 1)) {
    ++run.last;
  }
  const auto rivals = std::ranges::count_if(
      run.words(), [&](const Word& word) { return word.is_content() && !expected.contains(word.stem); });
  // A black and white cat is black, but two and three dogs are not two.
  const bool exclusive =
      (kind & topic::kNumber) != 0 || std::ranges::count(run.words(), "or", &Word::text) > 0;
  return rivals > (exclusive ? 0 : 1);
}

}  // namespace querist::lexical
