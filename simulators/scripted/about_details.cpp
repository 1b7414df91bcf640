// The user who holds a description: it states the one detail that a question fits best.
#include <algorithm>
#include <map>
#include <tuple>

#include "harness/core/numbers.hpp"
#include "harness/core/replies.hpp"
#include "simulators/scripted/scripted_user.hpp"

namespace querist::scripted {
namespace {

/// The share of a question's content words that must fit a detail.
constexpr double kLeastFit = 0.6;
constexpr std::size_t kMostTerms = 20;

/// Words that fit any picture, and so ask about none.
constexpr std::string_view kGeneric =
    "image picture photo photograph scene show shown shows see seen visible look looks appear appears "
    "depicted "
    "present describe description detail details else other more all anything something things include "
    "included "
    "information additional overall main elements";

/// What a question asks about, by stem.
using Terms = std::map<std::string, Sense>;

Terms terms_of(const Words& words) {
  Terms terms;
  for (const Word& word : words.empty() ? words : first_question(words)) {
    if ((word.is_content() && !is_one_of(word.text, kGeneric)) || word.text == "where") {
      terms[word.stem] = word.sense;
    }
  }
  return terms;
}

/// Whether the words are only a pile of keywords. Past a few of them, a question needs some grammar: an
/// article before its noun, a question word with its verb, or a choice.
bool is_keyword_heap(const Words& words) {
  constexpr std::size_t kMostKeywords = 6;
  const auto phrase = std::ranges::adjacent_find(words, [](const Word& first, const Word& second) {
    return (is_one_of(first.text, "the a an any") && second.is_content()) || second.text == "you" ||
           first.text == "or";
  });
  const auto has = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](const Word& word) { return is_one_of(word.text, list); });
  };
  const bool asks =
      words.size() > 1 &&
      (is_one_of(words[0].text, "is are do does should would could can how where which") ||
       (words[0].text == "what" && words[1].text != "about" && has("is are do does should would")));
  return words.size() > kMostKeywords && phrase == words.end() && !asks;
}

struct Fit {
  /// The share of the question's terms that the detail speaks to.
  double share = 0;
  bool is_news = false;
  /// The share of the detail that the question names.
  double focus = 0;

  auto operator<=>(const Fit&) const = default;
};

Fit fit_of(const Terms& terms, const Detail& detail, bool is_news) {
  const Words words = words_of(detail.text);
  Stems stems = content_stems(words);
  const std::size_t length = stems.size();
  stems.merge(content_stems(detail.question));
  const Topics topics = topics_valued(words);

  std::size_t fitting = 0;
  bool names_subject = false;
  bool guesses_wrong = false;
  for (const auto& [stem, sense] : terms) {
    if (stems.contains(stem) || (sense.names & topics) != 0) {
      ++fitting;
      names_subject = names_subject || (sense.names | sense.values) == 0;
    } else {
      guesses_wrong = guesses_wrong || (sense.values & topics & (topic::kColor | topic::kNumber)) != 0;
    }
  }
  // "Is the wall blue?" deserves "The wall is pink."
  fitting += names_subject && guesses_wrong ? 1 : 0;
  return {.share = ratio(fitting, terms.size()), .is_news = is_news, .focus = ratio(fitting, length)};
}

bool same_terms(const Terms& left, const Terms& right) {
  return std::ranges::equal(left, right, {}, &Terms::value_type::first, &Terms::value_type::first);
}

}  // namespace

Reply reply_about_details(const Conversation& conversation, const Question& question) {
  const Terms terms = terms_of(question.words);
  if (terms.empty() || terms.size() > kMostTerms || is_keyword_heap(question.words)) {
    return {.text = std::string(kBeSpecific)};
  }
  // The same question gets the same reply. Otherwise one question, asked again and again, would drain a whole
  // topic.
  for (std::size_t turn = 0; turn < conversation.dialogue.size(); ++turn) {
    if (!conversation.addressed[turn].empty() &&
        same_terms(terms, terms_of(words_of(conversation.dialogue[turn].question)))) {
      return {.text = conversation.dialogue[turn].reply, .details = conversation.addressed[turn]};
    }
  }

  const std::vector<Detail>& details = conversation.intent.details;
  const std::vector<std::size_t> told = elicited(conversation.intent, conversation.addressed);
  Reply reply{.text = std::string(kNoPreference)};
  Fit best;
  for (std::size_t at = 0; at < details.size(); ++at) {
    const Fit fit = fit_of(terms, details[at], is_untold(conversation.intent, at, told));
    if (fit.share >= kLeastFit && fit > best) {
      best = fit;
      reply = {.text = details[at].text, .details = {at}};
    }
  }
  return reply;
}

}  // namespace querist::scripted
