#include "simulators/lexical/lexical_judge.hpp"

#include <algorithm>
#include <span>

#include "harness/core/numbers.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/free_text.hpp"
#include "simulators/lexical/window.hpp"

namespace querist {
namespace lexical {
namespace {

constexpr double kLeastCoverage = 0.8;

bool is_side(const Word& word) {
  return is_one_of(word.text, "left right top bottom above below under beneath behind");
}

/// One detail, as something that a description may or may not say.
class Claim {
 public:
  explicit Claim(std::string_view text) : words_(words_of(text)) {
    const bool names_time_of_day = contains(lower(text), "time of day is");
    for (const Word& word : words_) {
      negated_ = negated_ || word.sense.role == WordRole::kNegator;
      if (!is_key(word) || (names_time_of_day && word.text == "day")) {
        continue;
      }
      keys_.insert(word.stem);
      const bool quoted = std::ranges::count(text.substr(0, word.begin), '"') % 2 == 1;
      if (quoted || is_side(word) || (word.sense.values & (topic::kColor | topic::kNumber)) != 0) {
        required_.insert(word.stem);
      }
    }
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
    const auto hedged = [&](std::size_t at) { return is_value(output[at]) && is_hedged(output, at, keys_); };
    return std::ranges::equal(window.words(), words_, {}, &Word::text, &Word::text) &&
           is_negated(window) == negated_ && !hedged(window.first) && !hedged(window.last) &&
           (words_.size() > 2 || !is_in_word_list(window));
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
    if (ratio(found.size(), keys_.size()) < kLeastCoverage || !std::ranges::includes(found, required_)) {
      return false;
    }
    const auto foreign = std::ranges::count_if(
        window.words(), [&](const Word& word) { return is_key(word) && !keys_.contains(word.stem); });
    return std::cmp_less_equal(foreign, slack) && keeps_values(window, found) && keeps_sides(window) &&
           is_negated(window) == negated_ && !is_in_word_list(window);
  }

  /// Whether the window names no other side, such as "left" or "above", than the detail does, and the two
  /// things have not changed places around it.
  [[nodiscard]] bool keeps_sides(const Window& window) const {
    if (std::ranges::any_of(window.words(),
                            [&](const Word& word) { return is_side(word) && !keys_.contains(word.stem); })) {
      return false;
    }
    const auto ours = std::ranges::find_if(words_, is_side);
    if (ours == words_.end()) {
      return true;
    }
    const std::span<const Word> said = window.words();
    const auto theirs = std::ranges::find(said, ours->stem, &Word::stem);
    const auto moved = [](const Stems& was, const Stems& now) {
      return !was.empty() && std::ranges::includes(now, was);
    };
    return theirs == said.end() ||
           !moved(content_stems(std::span(words_.begin(), ours)),
                  content_stems(std::span(theirs, said.end()))) ||
           !moved(content_stems(std::span(ours + 1, words_.end())),
                  content_stems(std::span(said.begin(), theirs)));
  }

  /// Whether every value that the window has is said of the same thing as in the detail.
  [[nodiscard]] bool keeps_values(const Window& window, const Stems& found) const {
    for (std::size_t at = 0; at < words_.size(); ++at) {
      if (is_value(words_[at]) && found.contains(words_[at].stem) && !is_bound(window, at)) {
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
      if (window.text[at].stem == words_[value].stem && !is_hedged(window.text, at, keys_) &&
          (owners.empty() || shared_stems(owners, owners_of(window.text, at)) > 0 ||
           (!has_rival && nouns_after(window.text, at).empty()))) {
        return true;
      }
    }
    return false;
  }

  Words words_;
  Stems keys_;
  /// The keys that must all be found, however many of the others are: quoted words, sides, colours and
  /// numbers.
  Stems required_;
  bool negated_ = false;
};

/// Returns the words that the judge reads. "a,b,c" has no spaces, and so counts as one word towards the
/// judge's limit. The parsed words are therefore capped too, at twice that limit.
Words judged_words(std::string_view output) {
  Words words = words_of(judged_text(output));
  words.resize(std::min(words.size(), 2 * kJudgedWords));
  return words;
}

std::vector<Judgment> judge(const std::vector<Detail>& details, std::string_view output) {
  const Words words = judged_words(output);
  std::vector<Judgment> judgments;
  judgments.reserve(details.size());
  for (const Detail& detail : details) {
    judgments.push_back({.delivered = Claim(detail.text).is_made_in(words)});
  }
  return judgments;
}

}  // namespace
}  // namespace lexical

SimulatorEntry<Judge> lexical_judge() {
  return {
      .listing = {.name = "lexical",
                  .about = "A fast, frozen fixture that looks for a detail's words; it misses paraphrases"},
      .revision = "1",
      .make = [](const Setup&) { return Judge(lexical::judge); }};
}

}  // namespace querist
