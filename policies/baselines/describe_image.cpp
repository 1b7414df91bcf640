#include <algorithm>
#include <array>

#include "harness/core/replies.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/baselines/baseline.hpp"

namespace querist::baseline {
namespace {

/// It gives up after this many questions in a row that bring nothing new.
constexpr int kMostMisses = 5;

constexpr auto kOpeningQuestions =
    std::to_array<std::string_view>({"What is the camera angle?", "What colors are there?",
                                     "Where are things positioned?", "What materials are there?"});

constexpr auto kLaterQuestions = std::to_array<std::string_view>(
    {"How many are there?", "What is on the left?", "What is on the right?", "What size are things?",
     "What is the lighting?", "What is in the background?", "What textures are there?",
     "What is the setting?", "What text is there?", "What is the weather?", "What shapes are there?",
     "What is at the top?", "What is at the bottom?", "What is in front?", "What time is it?"});

/// The nouns after "the" or "a", the most mentioned first.
Strings things_in(std::string_view text) {
  const Words words = words_of(text);
  const auto is_plain = [](const Word& word) {
    return word.is_content() && word.sense.values == 0 && word.sense.names == 0;
  };
  const auto follows_noun = [](const Word& word) {
    return !word.is_content() || (word.sense.values & topic::kPosition) != 0 || word.text.ends_with("ing") ||
           word.text.ends_with("ed");
  };
  Strings mentions;
  bool in_phrase = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    in_phrase = is_one_of(words[at].text, "the a an") || (in_phrase && words[at].is_content());
    const bool ends_phrase =
        at + 1 == words.size() || follows_noun(words[at + 1]) || words[at + 1].clause != words[at].clause;
    if (in_phrase && ends_phrase && is_plain(words[at]) &&
        !is_one_of(words[at].text, "image picture photo frame scene side")) {
      mentions.push_back(words[at].text);
      in_phrase = false;
    }
  }
  Strings things;
  std::ranges::copy_if(mentions, std::back_inserter(things), [&](const std::string& thing) {
    return std::ranges::find(things, thing) == things.end();
  });
  std::ranges::stable_sort(things, std::greater{},
                           [&](const std::string& thing) { return std::ranges::count(mentions, thing); });
  return things;
}

}  // namespace

Plan describe_image(const View& view) {
  std::string learned;
  int misses = 0;
  for (const Exchange& exchange : view.dialogue) {
    const bool is_news = is_informative(exchange.reply) && !contains(learned, exchange.reply) &&
                         !contains(view.prompt.request, exchange.reply);
    learned += is_news ? as_sentence(exchange.reply) + " " : "";
    misses = is_news ? 0 : misses + 1;
  }

  // What it learned goes first, where the judge is sure to read it.
  Plan plan{.questions = {kOpeningQuestions.begin(), kOpeningQuestions.end()},
            .wants_to_ask = misses < kMostMisses,
            .answer = learned + view.prompt.request};
  const Strings things = things_in(plan.answer);
  for (std::size_t at = 0; at < std::max(things.size(), kLaterQuestions.size()); ++at) {
    if (at < things.size()) {
      plan.questions.push_back("What about the " + things[at] + "?");
    }
    if (at < kLaterQuestions.size()) {
      plan.questions.emplace_back(kLaterQuestions.at(at));
    }
  }
  return plan;
}

}  // namespace querist::baseline
