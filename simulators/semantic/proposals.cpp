#include "simulators/semantic/proposals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "metrics/text/unicode.hpp"

namespace querist::semantic {
namespace {

/// A proposal is rejected without asking the entailment model if its cosine with the user's own reading is
/// below this, and none of its new words is like one of that reading's.
constexpr double kLeastOwnCosine = 0.3;

/// How well a proposal matches the user's own reading.
struct Similarity {
  /// The cosine of the whole proposal with the user's own reading, and with the closest rival reading.
  double own_cosine = 0;
  double rival_cosine = 0;
  /// The cosine between the words that the proposal adds to the request and those that the own reading adds.
  double new_words_cosine = 0;
  /// The share of the proposal's new words that the own reading has, and the largest share that a rival has.
  double own_coverage = 0;
  double rival_coverage = 0;
  std::size_t own_words = 0;
};

Similarity measure_proposal(const Encoders& models, const std::string& proposal, const Readings& readings,
                            const Stems& settled) {
  const Words proposed = new_terms(proposal, settled);
  const Words own = new_terms(readings.own, settled);
  const Terms terms = embed_terms(models, proposed);
  Similarity likeness{
      .own_cosine = models.similarities(proposal, {&readings.own, 1}).front(),
      .new_words_cosine = models.similarities(spelled(proposed), Strings{spelled(own)}).front(),
      .own_coverage = coverage(terms, embed_terms(models, own)),
      .own_words = own.size()};
  for (std::size_t at = 0; const double cosine : models.similarities(proposal, readings.rivals)) {
    likeness.rival_cosine = std::max(likeness.rival_cosine, cosine);
    likeness.rival_coverage =
        std::max(likeness.rival_coverage,
                 coverage(terms, embed_terms(models, new_terms(readings.rivals[at++], settled))));
  }
  return likeness;
}

/// Scores a proposal; above 0, the user says yes. The weights are a logistic regression on the tuning half of
/// Qulac, with its threshold moved to 0. The last term lets a broad wish, which has few words, agree with
/// more proposals.
double score_of(const Similarity& likeness, const encoders::Inference& inference,
                const encoders::Inference& reverse) {
  const auto log_odds = [](double probability) {
    return std::log((probability + 0.001) / (1.001 - probability));
  };
  return -2.16 + (0.155 * log_odds(inference.entailment)) - (0.068 * log_odds(inference.contradiction)) -
         (0.251 * log_odds(reverse.contradiction)) + (2.66 * likeness.own_cosine) -
         (2.42 * likeness.rival_cosine) + (0.68 * likeness.new_words_cosine) +
         (1.17 * likeness.own_coverage) + (0.80 / static_cast<double>(1 + likeness.own_words));
}

bool is_number(const Word& word) {
  return is_ascii_digit(static_cast<char32_t>(word.stem.front())) && word.text != "one";
}

/// Whether the proposal compares or excludes. Neither model knows whether 2017 is "before 2018" or "the
/// latest year", or what "except" leaves.
bool needs_reasoning(const Words& proposal, const Words& own) {
  const bool has_number = std::ranges::any_of(words_where(own, is_term), is_number);
  return std::ranges::any_of(proposal, [&](const Word& word) {
    const bool compares =
        has_number && is_one_of(word.text, "before after since until recent latest earliest last not");
    return (compares || is_one_of(word.text, "except excluding than")) && !has_any(own, word.text);
  });
}

/// Returns a proposed number or date that the own reading lacks, if that reading has some other. Otherwise
/// null.
const Word* wrong_number(const Words& proposed, const Words& own) {
  const Stems stems = content_stems(own);
  const auto wrong = std::ranges::find_if(
      proposed, [&](const Word& word) { return is_number(word) && !stems.contains(word.stem); });
  return wrong != proposed.end() && std::ranges::any_of(own, is_number) ? &*wrong : nullptr;
}

/// Returns a proposed word of the table or story that replaces one of the own reading's, such as "financing"
/// for "investing". Otherwise null.
const Word* swapped_word(const Encoders& models, const Words& proposed, const Words& own,
                         const std::string& context) {
  const Stems in_context = content_stems(context);
  const Stems stems = content_stems(own);
  const auto other = std::ranges::find_if(proposed, [&](const Word& word) {
    return in_context.contains(word.stem) && !stems.contains(word.stem);
  });
  constexpr double kAllKept = 0.95;
  return other != proposed.end() &&
                 coverage(embed_terms(models, own), embed_terms(models, proposed)) < kAllKept
             ? &*other
             : nullptr;
}

}  // namespace

Agreement agreement_with(const Encoders& models, const Question& question, const Readings& readings,
                         const Cues& cues, const std::string& context) {
  const std::string proposal = gist_of(question.text);
  if (readings.own.empty()) {
    return {.reason = "the data says only what is not meant"};
  }
  const Words proposed = new_terms(proposal, cues.settled);
  const Words own = new_terms(readings.own, cues.settled);
  if (needs_reasoning(words_of(proposal), words_of(readings.own))) {
    return {.reason = "it compares or excludes, so the user states its reading instead"};
  }
  if (const Word* wrong = wrong_number(proposed, own)) {
    return {.is_yes = false, .reason = fmt::format("{} is not the number that is meant", quote(wrong->text))};
  }
  if (const Word* other = swapped_word(models, proposed, own, context)) {
    return {.is_yes = false, .reason = fmt::format("{} is another thing in the context", quote(other->text))};
  }
  const Similarity likeness = measure_proposal(models, proposal, readings, cues.settled);
  if (likeness.rival_coverage > likeness.own_coverage && likeness.rival_coverage >= 1 &&
      likeness.rival_cosine > likeness.own_cosine) {
    return {.is_yes = false, .reason = "it proposes another reading"};
  }
  if (likeness.own_cosine < kLeastOwnCosine && likeness.own_coverage == 0) {
    return {.is_yes = false, .reason = "it is far from the reading that is meant"};
  }
  const auto infer = [&](const std::string& wish, const std::string& interest) {
    return models.infer("I am looking for this: " + wish + ".", "I am interested in " + interest + ".");
  };
  const encoders::Inference inference = infer(readings.own, proposal);
  // The cosines cannot tell a phrase from its negation.
  if (is_negative(words_of(proposal)) != is_negative(words_of(readings.own)) &&
      inference.contradiction > 0.5) {
    return {.is_yes = false, .reason = "it proposes the opposite of what is meant"};
  }
  const double score = score_of(likeness, inference, infer(proposal, readings.own));
  return {.is_yes = score > 0,
          .reason = fmt::format("it {} the reading that is meant (score {:+.2f})",
                                score > 0 ? "proposes" : "does not propose", score)};
}

}  // namespace querist::semantic
