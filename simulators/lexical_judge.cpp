#include "simulators/lexical_judge.hpp"

#include <algorithm>
#include <span>

#include "harness/core/numbers.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

constexpr double kLeastCoverage = 0.8;
constexpr Topics kBoundValues = topic::kColor | topic::kNumber;

/// "The color of the wall is pink" says no more than "a pink wall".
constexpr std::string_view kFiller =
    "color colors colored present scene image picture visible seen shown depicted total time day located "
    "positioned "
    "made appears features";

/// Words `first` to `last` of a text, both included.
struct Window {
  const Words& text;
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] std::span<const Word> words() const {
    return std::span(text).subspan(first, last - first + 1);
  }
  [[nodiscard]] bool in_clause_of(std::size_t at, std::size_t other) const {
    return at < text.size() && text[at].clause == text[other].clause;
  }
};

bool is_key(const Word& word) { return word.is_content() && !is_one_of(word.text, kFiller); }
bool is_value(const Word& word) { return (word.sense.values & kBoundValues) != 0; }
bool is_decisive(const Word& word) {
  return is_value(word) || is_one_of(word.text, "left right top bottom above below");
}

/// A negator inside, just before, or closing the clause as in "a cat is not visible".
bool is_negated(const Window& window) {
  constexpr std::size_t kReach = 4;
  Window scope = window;
  while (window.first - scope.first < kReach && window.in_clause_of(scope.first - 1, window.first) &&
         !is_one_of(window.text[scope.first - 1].text, "and but while")) {
    --scope.first;
  }
  std::size_t end = window.last + 1;
  while (window.in_clause_of(end, window.last) && !is_key(window.text[end])) {
    ++end;
  }
  scope.last = window.in_clause_of(end, window.last) ? window.last : end - 1;
  return std::ranges::any_of(scope.words(),
                             [](const Word& word) { return word.sense.role == Role::kNegator; });
}

/// The nouns that a colour or number stands before: {car} in "a red and white car".
Stems nouns_after(const Words& text, std::size_t value) {
  Stems nouns;
  for (std::size_t at = value + 1; at < text.size() && text[at].clause == text[value].clause; ++at) {
    const bool between_values =
        nouns.empty() && text[at].text == "and" && at + 1 < text.size() && is_value(text[at + 1]);
    if (!text[at].is_content() && !between_values) {
      break;
    }
    if (is_key(text[at]) && !is_value(text[at])) {
      nouns.insert(text[at].stem);
    }
  }
  return nouns;
}

/// What a colour or number is said of: the nouns after it, or else the last ones before it.
Stems owners_of(const Words& text, std::size_t value) {
  Stems nouns = nouns_after(text, value);
  if (!nouns.empty()) {
    return nouns;
  }
  for (std::size_t end = value; end > 0 && text[end - 1].sentence == text[value].sentence; --end) {
    if (const Word& word = text[end - 1]; is_key(word) && !is_value(word)) {
      nouns.insert(word.stem);
    } else if (!nouns.empty()) {
      break;
    }
  }
  return nouns;
}

/// Prose and short tags have small words or phrases; a list of words has neither.
bool is_in_word_list(const Window& window) {
  constexpr std::size_t kReach = 10;
  constexpr std::ptrdiff_t kLongestTag = 6;
  const Window around{.text = window.text,
                      .first = window.first - std::min(window.first, kReach),
                      .last = std::min(window.last + kReach, window.text.size() - 1)};
  const auto clause_length =
      std::ranges::count(around.words(), window.text[window.first].clause, &Word::clause);
  const bool is_tag =
      window.in_clause_of(window.last, window.first) && clause_length >= 2 && clause_length <= kLongestTag;
  // Each of these stands once in a list of common words, but all over prose.
  const auto glue = std::ranges::count_if(around.words(), [](const Word& word) {
    return is_one_of(word.text, "a an the is are has have of with and in on its there");
  });
  return !is_tag && around.words().size() > kReach && ratio(glue, around.words().size()) < 0.15;
}

class Claim {
 public:
  explicit Claim(std::string_view text) : words_(words_of(text)) {
    for (const Word& word : words_) {
      if (is_key(word)) {
        keys_.insert(word.stem);
      }
    }
    negated_ =
        std::ranges::any_of(words_, [](const Word& word) { return word.sense.role == Role::kNegator; });
  }

  [[nodiscard]] bool is_made_in(const Words& output) const {
    for (std::size_t first = 0; first < output.size(); ++first) {
      if (is_quoted_at(output, first) ||
          (keys_.contains(output[first].stem) && is_paraphrased_at(output, first))) {
        return true;
      }
    }
    return false;
  }

 private:
  [[nodiscard]] bool is_quoted_at(const Words& output, std::size_t first) const {
    if (words_.empty() || first + words_.size() > output.size()) {
      return false;
    }
    const Window window{.text = output, .first = first, .last = first + words_.size() - 1};
    return std::ranges::equal(window.words(), words_, {}, &Word::text, &Word::text) &&
           is_negated(window) == negated_ && (words_.size() > 2 || !is_in_word_list(window));
  }

  [[nodiscard]] bool is_paraphrased_at(const Words& output, std::size_t first) const {
    const std::size_t slack = std::max<std::size_t>(3, keys_.size());
    const std::size_t end = std::min(output.size(), first + words_.size() + slack);
    Window window{.text = output, .first = first, .last = first};
    Stems found;
    for (std::size_t at = first; at < end && output[at].sentence == output[first].sentence; ++at) {
      if (keys_.contains(output[at].stem) && found.insert(output[at].stem).second) {
        window.last = at;
      }
    }
    if (ratio(found.size(), keys_.size()) < kLeastCoverage) {
      return false;
    }
    const auto foreign = std::ranges::count_if(
        window.words(), [&](const Word& word) { return is_key(word) && !keys_.contains(word.stem); });
    return std::cmp_less_equal(foreign, slack) && keeps_values(window, found) &&
           is_negated(window) == negated_ && !is_in_word_list(window);
  }

  /// Every colour, number and side is there, and is said of the same thing.
  [[nodiscard]] bool keeps_values(const Window& window, const Stems& found) const {
    for (std::size_t at = 0; at < words_.size(); ++at) {
      if (is_decisive(words_[at]) &&
          (!found.contains(words_[at].stem) || (is_value(words_[at]) && !is_bound(window, at)))) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool is_bound(const Window& window, std::size_t value) const {
    const Stems owners = owners_of(words_, value);
    const Topics kind = words_[value].sense.values & kBoundValues;
    const bool has_rival = std::ranges::any_of(window.words(), [&](const Word& word) {
      return (word.sense.values & kind) != 0 && !keys_.contains(word.stem);
    });
    for (std::size_t at = window.first; at <= window.last; ++at) {
      if (window.text[at].stem == words_[value].stem &&
          (owners.empty() || shared_stems(owners, owners_of(window.text, at)) > 0 ||
           (!has_rival && nouns_after(window.text, at).empty()))) {
        return true;
      }
    }
    return false;
  }

  Words words_;
  Stems keys_;
  bool negated_ = false;
};

/// Words count as people count them, between spaces; "a,b,c" gets no more than twice the limit.
Words judged_words(std::string_view output) {
  Strings lines;
  std::size_t left = kJudgedWords;
  for (const std::string& line : split(output, "\n")) {
    const Strings pieces = split_words(line);
    const std::size_t taken = std::min(left, pieces.size());
    lines.push_back(join(std::span(pieces).first(taken), " "));
    left -= taken;
  }
  Words words = words_of(join(lines, "\n"));
  words.resize(std::min(words.size(), 2 * kJudgedWords));
  return words;
}

std::vector<bool> judge(const std::vector<Detail>& details, std::string_view output) {
  const Words words = judged_words(output);
  std::vector<bool> delivered;
  delivered.reserve(details.size());
  for (const Detail& detail : details) {
    delivered.push_back(Claim(detail.text).is_made_in(words));
  }
  return delivered;
}

}  // namespace

SimulatorEntry<Judge> lexical_judge() {
  return {.listing = {.name = "lexical",
                      .about =
                          "Looks for a detail's words close together; notices negation, colours and numbers"},
          .revision = "1",
          .make = [](const Options&) { return Judge(judge); }};
}

}  // namespace querist
