#include "simulators/semantic/assertions.hpp"

#include <algorithm>
#include <map>

#include "simulators/lexical/window.hpp"
#include "simulators/semantic/terms.hpp"

namespace querist::semantic {
namespace {

/// The words from `first` up to `end`.
struct Stretch {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// The clause or the sentence that holds a word.
Stretch stretch_of(const Words& words, std::size_t at, int Word::* unit) {
  const auto same = std::ranges::equal_range(words, words[at].*unit, {}, unit);
  return {.first = static_cast<std::size_t>(same.begin() - words.begin()),
          .end = static_cast<std::size_t>(same.end() - words.begin())};
}

/// The alternatives around an "or": the rest of its clause, the short clauses before it, and the phrase that
/// opens the list.
Stretch alternatives_at(const Words& words, std::size_t at) {
  constexpr std::size_t kLongestItem = 4;
  const Stretch sentence = stretch_of(words, at, &Word::sentence);
  Stretch clause = stretch_of(words, at, &Word::clause);
  Stretch list{.first = at, .end = clause.end};
  while (clause.first > sentence.first && list.first - clause.first <= kLongestItem &&
         std::ranges::none_of(std::span(words).subspan(clause.first, list.first - clause.first),
                              [](const Word& word) { return is_one_of(word.text, "is are"); })) {
    list.first = clause.first;
    clause = stretch_of(words, clause.first - 1, &Word::clause);
  }
  while (list.first > clause.first && words[list.first - 1].is_content()) {
    --list.first;
  }
  // "No dogs or cats" asserts that both are absent.
  return is_negative(std::span(words).subspan(clause.first, list.end - clause.first)) ? Stretch{} : list;
}

Stretch unasserted_at(const std::string& text, const Words& words, std::size_t at) {
  const std::size_t next = at + 1 < words.size() ? words[at + 1].begin : text.size();
  if (text.substr(words[at].end, next - words[at].end).starts_with('?') &&
      !text.substr(words[at].end).starts_with("?\"")) {
    return stretch_of(words, at, &Word::sentence);
  }
  const std::string pair = words[at].text + "_" + (at + 1 < words.size() ? words[at + 1].text : "");
  if (is_one_of(words[at].text, "avoid avoiding") ||
      is_one_of(pair, "instead_of rather_than anything_but false_that untrue_that")) {
    return {.first = at, .end = stretch_of(words, at, &Word::clause).end};
  }
  return words[at].text == "or" && !words[at].capitalised ? alternatives_at(words, at) : Stretch{};
}

/// Whether three sentences about one thing differ only in a value of one topic, and `value` is among those:
/// "The wall is red. The wall is blue. The wall is green."
bool has_parallel_guesses(const Words& description, const Word& value) {
  std::map<std::string, Stems> values_by_frame;
  for (std::size_t at = 0; at < description.size(); ++at) {
    const Stretch sentence = stretch_of(description, at, &Word::sentence);
    if ((description[at].sense.values & value.sense.values) == 0 ||
        description[sentence.first].text != "the") {
      continue;
    }
    const auto words = std::span(description).subspan(sentence.first, sentence.end - sentence.first);
    values_by_frame[spelled(words_where(words, [&](const Word& word) {
      return word.is_content() && &word != &description[at];
    }))].insert(description[at].stem);
  }
  return std::ranges::any_of(values_by_frame, [&](const auto& frame) {
    return frame.second.size() > 2 && frame.second.contains(value.stem);
  });
}

/// Whether the description gives the detail's colour, number, material or size only in a list, or says more
/// than two rival values of the same thing.
bool is_outnumbered(const Words& description, const Words& detail, std::size_t value) {
  constexpr std::size_t kMostRivals = 2;
  constexpr std::size_t kReach = 4;
  const Stems expected = content_stems(detail);
  const Stems owners = lexical::owners_of(detail, value);
  const Topics kind = detail[value].sense.values & lexical::kBoundValues;
  Stems rivals;
  bool is_said = false;
  bool is_said_plainly = false;
  // The list may hold the value in other words, such as "crimson" for "red".
  bool is_in_list = false;
  for (std::size_t at = 0; at < description.size(); ++at) {
    const Word& word = description[at];
    if (word.stem == detail[value].stem) {
      is_said = true;
      is_said_plainly = is_said_plainly || !lexical::is_hedged(description, at, expected);
    } else if ((word.sense.values & kind) != 0 && !expected.contains(word.stem) && !owners.empty()) {
      const Stems theirs = lexical::owners_of(description, at);
      const std::size_t first = at - std::min(at, kReach);
      const auto around =
          std::span(description).subspan(first, std::min(description.size(), at + kReach) - first);
      is_in_list = is_in_list || (lexical::is_hedged(description, at, {word.stem}) &&
                                  shared_stems(owners, content_stems(around)) > 0);
      if (!theirs.empty() && std::ranges::includes(owners, theirs)) {
        rivals.insert(word.stem);
      }
    }
  }
  return ((is_said || is_in_list) && !is_said_plainly) || rivals.size() > kMostRivals;
}

}  // namespace

std::string asserted_text(const std::string& text) {
  const Words words = words_of(text);
  std::string asserted = text;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (const Stretch gone = unasserted_at(text, words, at); gone.first < gone.end) {
      const std::size_t length = words[gone.end - 1].end - words[gone.first].begin;
      asserted.replace(words[gone.first].begin, length, length, ' ');
    }
  }
  return asserted;
}

bool only_guesses(const Words& description, const Words& detail, std::size_t value) {
  return has_parallel_guesses(description, detail[value]) ||
         (lexical::is_value(detail[value]) && is_outnumbered(description, detail, value));
}

}  // namespace querist::semantic
