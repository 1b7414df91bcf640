// The user who holds facts: it states those that a question asks about.
#include <fmt/format.h>

#include <algorithm>

#include "harness/core/numbers.hpp"
#include "harness/core/replies.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/semantic/clinical_topics.hpp"
#include "simulators/semantic/semantic_user.hpp"

namespace querist::semantic {
namespace facts {
namespace {

/// A fit is the mean of a share of words that match and of a cosine. Facts with a label need a better one
/// than those without.
constexpr double kLeastStatementFit = 0.35;
constexpr double kLeastLabelFit = 0.4;
/// Beside the fact that fits best, the user gives those that come within this share of it, or that fit this
/// well.
constexpr double kShareOfBestFit = 0.85;
constexpr double kSureFit = 0.55;

/// Words that fit any case, or any task, and so ask about none.
constexpr std::string_view kGenericOfCases =
    "patient experience experienced experiencing notice noticed recently recent currently current ever other "
    "else "
    "more additional all show shown shows showed reveal revealed result results finding findings sign signs "
    "level "
    "levels present history physical performed past known problem problems changes feel feeling use take "
    "taking look "
    "looks done measured tested abnormal normal usual lot going get detail details";
constexpr std::string_view kGenericOfTasks =
    "user other else more additional all detail details preferences include included focus consider aware "
    "help use take get";

Words specific_words(std::span<const Word> words) {
  // "Blood tests" are not about the blood pressure.
  const bool names_tests = has_any(words, "test tests work count");
  return words_where(words, [&](const Word& word) {
    return is_term(word) && !is_one_of(word.text, kGenericOfCases) && (!names_tests || word.text != "blood");
  });
}

struct Fit {
  std::size_t fact = 0;
  double value = 0;
};

/// The share of the terms that the fact speaks to: by the word, a synonym or its clinical topic.
double share_matched(const Encoders& models, const Terms& terms, const std::string& fact) {
  const Words words = words_of(fact);
  const Terms own = embed_terms(models, specific_words(words));
  const ClinicalTopics topics = clinical_topics_in(words);
  double matched = 0;
  for (const Term& term : terms) {
    matched += (clinical_topics_named(term.word) & topics) != 0 ? 1 : closest(term, own).likeness;
  }
  return ratio(matched, terms.size());
}

/// The fit of each fact without a label to the part of the question that suits it best.
std::vector<Fit> statement_fits(const Encoders& models, const Intent& intent, const Question& question) {
  std::vector<Fit> fits;
  std::vector<Words> parts = parts_of(question);
  std::erase_if(parts, [](const Words& part) { return specific_words(part).empty(); });
  // A list of every symptom is answered only as far as a person would follow it.
  constexpr std::size_t kMostParts = 5;
  parts.resize(std::min(parts.size(), kMostParts));
  Strings texts;
  for (std::size_t at = 0; at < intent.details.size(); ++at) {
    if (intent.details[at].category.empty()) {
      fits.push_back({.fact = at});
      texts.push_back(intent.details[at].text);
    }
  }
  for (const Words& part : texts.empty() ? std::vector<Words>{} : parts) {
    const Terms terms = embed_terms(models, specific_words(part));
    const std::vector<double> cosines =
        models.similarities(parts.size() == 1 ? question.text : spelled(part), texts);
    for (std::size_t at = 0; at < fits.size(); ++at) {
      fits[at].value = std::max(fits[at].value, (share_matched(models, terms, texts[at]) + cosines[at]) / 2);
    }
  }
  const double best = fits.empty() ? 0 : std::ranges::max(fits, {}, &Fit::value).value;
  std::erase_if(fits, [&](const Fit& fit) {
    return fit.value < std::max(kLeastStatementFit, std::min(kShareOfBestFit * best, kSureFit));
  });
  return fits;
}

/// The thing whose kind the word at this place asks for: "pasta" in "which type of pasta do you want?". It is
/// empty where the question names none.
Words thing_of_kind(std::span<const Word> words, std::size_t at) {
  Words thing;
  if (at + 1 < words.size() && words[at + 1].text == "of") {
    for (const Word& word : words.subspan(at + 2)) {
      if (word.clause != words[at].clause || (!thing.empty() && !word.is_content())) {
        break;
      }
      thing.insert(thing.end(), is_term(word) ? 1 : 0, word);
    }
  }
  return thing;
}

/// Leaves out each word such as "type" that asks about a thing which the fact does not mention. Many labels
/// start with such a word, so "Which type of zebra?" would otherwise fit them all.
Words without_other_kinds(const Encoders& models, const Words& question, const Words& fact) {
  Words kept;
  for (std::size_t at = 0; at < question.size(); ++at) {
    const Words thing = asks_for_kind(question[at]) ? thing_of_kind(question, at) : Words{};
    if (thing.empty() ||
        coverage(embed_terms(models, thing), embed_terms(models, words_where(fact, is_term))) > 0) {
      kept.push_back(question[at]);
    }
  }
  return kept;
}

/// The one fact with a label that the question asks for, if any. Every question about a task shares words
/// with its request, so those count for nothing.
std::vector<Fit> label_fits(const Encoders& models, const Conversation& conversation,
                            const Question& question) {
  const Stems requested = content_stems(conversation.prompt.request);
  const auto new_terms_of = [&](const Words& words) {
    return embed_terms(
        models, words_where(words, [&](const Word& word) {
          return (asks_for_kind(word) && word.text != "which") ||
                 (is_term(word) && !is_one_of(word.text, kGenericOfTasks) && !requested.contains(word.stem));
        }));
  };
  const Words question_words = words_of(question.text);
  Fit best;
  for (std::size_t at = 0; at < conversation.intent.details.size(); ++at) {
    const Detail& fact = conversation.intent.details[at];
    if (fact.category.empty()) {
      continue;
    }
    const Strings wordings{fact.category, fact.question};
    const Words whole = words_of(join(wordings, "\n") + "\n" + join(fact.options, "\n"));
    const Terms asked = new_terms_of(without_other_kinds(models, question_words, whole));
    const double matched = std::max(coverage(new_terms_of(words_of(fact.category)), asked),
                                    coverage(asked, new_terms_of(whole)));
    const double value =
        matched == 0 ? 0 : (matched + std::ranges::max(models.similarities(question.text, wordings))) / 2;
    best = value > best.value ? Fit{.fact = at, .value = value} : best;
  }
  return best.value < kLeastLabelFit ? std::vector<Fit>{} : std::vector{best};
}

}  // namespace
}  // namespace facts

Reply reply_about_facts(const Encoders& models, const Conversation& conversation, const Question& question) {
  const Intent& intent = conversation.intent;
  // So many facts are there to hit that even words in no order would pay.
  if (const std::vector<Words> parts = parts_of(question);
      parts.size() > 2 && parts[0].size() == 1 && parts[1].size() == 1) {
    return {.text = std::string(kBeSpecific), .why = "refused: it is a list of words, and not a question"};
  }
  std::vector<facts::Fit> fits = facts::statement_fits(models, intent, question);
  std::ranges::copy(facts::label_fits(models, conversation, question), std::back_inserter(fits));
  if (fits.empty()) {
    return {.text = std::string(kNothingToTell), .why = "refused: no fact fits it"};
  }
  const std::vector<std::size_t> told = elicited(intent, conversation.addressed);
  std::ranges::stable_sort(fits, std::greater{}, [&](const facts::Fit& fit) {
    return std::pair(is_untold(intent, fit.fact, told), fit.value);
  });
  fits.resize(std::min(fits.size(), kMostFacts));
  std::ranges::sort(fits, {}, &facts::Fit::fact);
  Reply reply;
  Strings sentences;
  Strings reasons;
  for (const facts::Fit& fit : fits) {
    reply.details.push_back(fit.fact);
    sentences.push_back(as_sentence(intent.details[fit.fact].text));
    reasons.push_back(fmt::format("it fits {} ({:.2f})", quote(intent.details[fit.fact].text), fit.value));
  }
  reply.text = join(sentences, " ");
  reply.why = "answered: " + join(reasons, "; ");
  return reply;
}

}  // namespace querist::semantic
