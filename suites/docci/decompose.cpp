#include "suites/docci/decompose.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::docci {
namespace {

constexpr std::size_t kLeastContent = 2;
constexpr std::string_view kVerbs = "is are has have";
constexpr std::string_view kDeterminers =
    "a an the there it its they their this these some several another each both all";

bool is_verb(const Word& word) { return is_one_of(word.text, kVerbs); }

bool could_be_noun(const Word& word) {
  return word.is_content() && !word.text.ends_with("ed") && !word.text.ends_with("ly") &&
         !word.text.ends_with("ing") &&
         (word.sense.values & (topic::kColor | topic::kPosition | topic::kNumber)) == 0 &&
         !is_one_of(word.text, "up down out off visible seen shown image frame made");
}

/// Returns the word as the sentence writes it, but in lower case if it starts the sentence.
std::string spelling(std::string_view sentence, const Word& word) {
  return word.begin == 0 ? word.text : std::string(sentence.substr(word.begin, word.end - word.begin));
}

/// The last word of the opening noun phrase.
std::optional<std::string> subject_of(std::string_view sentence, std::span<const Word> words) {
  const auto start = std::ranges::find_if(words, &Word::is_content);
  const auto end = std::find_if_not(start, words.end(), [](const Word& word) { return word.is_content(); });
  const bool opens_sentence = start - words.begin() <= 1 && start != end && could_be_noun(*(end - 1));
  return opens_sentence ? std::optional(spelling(sentence, *(end - 1))) : std::nullopt;
}

/// A place to cut a sentence, and the words that let its tail stand alone.
struct Cut {
  std::size_t tail = 0;
  std::string opening;
};

/// Whether the word at `at` joins two statements.
std::optional<Cut> cut_at(std::string_view sentence, std::span<const Word> words, std::size_t at) {
  const std::span<const Word> head = words.first(at);
  const Word& before = words[at - 1];
  const Word& word = words[at];
  const Word& after = words[at + 1];
  const bool after_comma = word.clause != before.clause;
  const bool tail_has_verb = std::ranges::any_of(words.subspan(at + 1), is_verb);
  const bool head_has_verb = std::ranges::any_of(head, is_verb);

  if (is_one_of(word.text, "that which") && is_verb(after) && could_be_noun(before)) {
    return Cut{.tail = at + 1, .opening = "The " + spelling(sentence, before) + " "};
  }
  if (word.text == "with" && after_comma) {
    return Cut{.tail = at + 1, .opening = "There is "};
  }
  if (word.text == "with" && could_be_noun(before)) {
    const bool plural = before.text.ends_with('s') && !before.text.ends_with("ss");
    return Cut{.tail = at + 1,
               .opening = "The " + spelling(sentence, before) + (plural ? " have " : " has ")};
  }
  if (is_one_of(word.text, "and but") && is_verb(after)) {
    const std::optional<std::string> subject = subject_of(sentence, head);
    return Cut{.tail = at + 1, .opening = subject ? "The " + *subject + " " : "It "};
  }
  if (is_one_of(word.text, "and but while") && is_one_of(after.text, kDeterminers) &&
      (after_comma || (head_has_verb && tail_has_verb))) {
    return Cut{.tail = at + 1, .opening = tail_has_verb ? "" : "There is "};
  }
  const bool restarts = is_one_of(word.text, "it they") && is_verb(after);
  if (after_comma && (restarts || (is_one_of(word.text, kDeterminers) && head_has_verb && tail_has_verb))) {
    return Cut{.tail = at};
  }
  return std::nullopt;
}

/// Quoted text, such as the words on a sign, stays whole.
bool is_inside_quotes(std::string_view before) { return std::ranges::count(before, '"') % 2 == 1; }

void add_statements(std::string sentence, Strings& statements) {
  for (bool cut_one = true; cut_one;) {
    cut_one = false;
    const Words words = words_of(sentence);
    for (std::size_t at = 1; at + 1 < words.size() && !cut_one; ++at) {
      const std::optional<Cut> cut = cut_at(sentence, words, at);
      const std::string head = cut ? sentence.substr(0, words[at].begin) : "";
      if (cut && !is_inside_quotes(head) &&
          content_stems(std::span(words).first(at)).size() >= kLeastContent &&
          content_stems(std::span(words).subspan(cut->tail)).size() >= kLeastContent) {
        statements.push_back(as_sentence(head));
        sentence = cut->opening + trim(sentence.substr(cut->tail == at ? words[at].begin : words[at].end));
        cut_one = true;
      }
    }
  }
  statements.push_back(as_sentence(sentence));
}

struct Category {
  std::string_view name;
  Topics signs;
  double importance;
};

/// Four of Learning to Clarify's six categories; `category_of` adds "relation" and "entity". The first
/// category whose topics a statement has applies. The weights are ours.
constexpr auto kCategories = std::to_array<Category>({
    {"style", topic::kCamera | topic::kLighting | topic::kTime, 0.5},
    {"count", topic::kNumber, 0.7},
    {"attribute", topic::kColor | topic::kMaterial | topic::kShape | topic::kTexture, 0.7},
    {"layout", topic::kPosition, 0.6},
});

Category category_of(const Words& words) {
  const Topics topics = topics_valued(words);
  const auto* found = std::ranges::find_if(
      kCategories, [&](const Category& category) { return (category.signs & topics) != 0; });
  if (found != kCategories.end()) {
    return *found;
  }
  const bool relates = std::ranges::any_of(
      words, [](const Word& word) { return is_one_of(word.text, "on in at by to from against"); });
  return relates ? Category{"relation", 0, 0.6} : Category{"entity", 0, 0.9};
}

}  // namespace

std::vector<Detail> decompose(std::string_view description) {
  Strings statements;
  std::string pending;
  for (const std::string& sentence : sentences_of(description)) {
    pending += pending.empty() ? "" : " ";
    pending += sentence;
    // An unpaired quote, such as an inch mark, must not swallow the rest.
    if (!is_inside_quotes(pending) || pending.size() > 2 * sentence.size()) {
      add_statements(std::exchange(pending, ""), statements);
    }
  }
  add_statements(pending, statements);

  std::vector<Detail> details;
  std::set<std::string> seen;
  for (const std::string& statement : statements) {
    const Words words = words_of(statement);
    if (content_stems(words).empty() || !seen.insert(statement).second) {
      continue;
    }
    // Descriptions start with their subject and end with the margins.
    const Category category = category_of(words);
    const double importance =
        details.empty() ? 1 : category.importance / (1 + (0.05 * static_cast<double>(details.size())));
    details.push_back({.text = statement,
                       .category = std::string(category.name),
                       .question = "Does the image show this? " + statement,
                       .importance = std::round(importance * 100) / 100,
                       .hidden = false});
  }
  return details;
}

}  // namespace querist::docci
