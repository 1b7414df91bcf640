// The judge credits a detail that is stated word for word. For any other, it finds the two passages that
// hold most of the detail's words or their synonyms, and asks the entailment model about those.
#include "simulators/semantic/semantic_judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/numbers.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/free_text.hpp"
#include "simulators/lexical/lexical_judge.hpp"
#include "simulators/lexical/window.hpp"
#include "simulators/semantic/assertions.hpp"
#include "simulators/semantic/passages.hpp"

namespace querist {
namespace semantic {
namespace {

/// A detail is credited where a weighted mean of entailment, with this weight, and coverage reaches
/// kLeastScore.
constexpr double kWeightOfEntailment = 0.37;
constexpr double kLeastScore = 0.69;

bool is_enough(double entailment, double coverage, std::size_t keys) {
  // In a short detail, one loose synonym sinks the coverage, so a sure entailment makes up for it.
  const bool is_sure = keys <= 3 && coverage >= 0.25 && entailment >= 0.95;
  return is_sure ||
         (kWeightOfEntailment * entailment) + ((1 - kWeightOfEntailment) * coverage) >= kLeastScore;
}

/// Returns a number of the detail that `said` lacks, if any. The entailment model often lets a wrong one
/// pass.
std::optional<std::string> missing_number(const Words& detail, const Words& said) {
  Stems stems = content_stems(said);
  if (has_any(said, "both pair couple twin")) {
    stems.insert("2");
  }
  for (const Word& word : detail) {
    // "One" is mostly an article or a pronoun.
    if ((word.sense.values & topic::kNumber) != 0 && word.stem != "1" && !stems.contains(word.stem)) {
      return word.text;
    }
  }
  return std::nullopt;
}

struct Evidence {
  std::string text;
  Words words;
  /// The share of the detail's terms that the text holds.
  double coverage = 0;
};

/// One description, ready to be asked about many details.
class Description {
 public:
  Description(const Encoders& models, std::string_view output) : models_(&models) {
    // "a,b,c" has no spaces, and so counts as one word towards the judge's limit. The parsed words are
    // therefore capped too, at twice that limit.
    std::string text = judged_text(output);
    words_ = words_of(text);
    if (words_.size() > 2 * kJudgedWords) {
      words_.resize(2 * kJudgedWords);
      text.resize(words_.back().end);
    }
    asserted_ = judged_text(asserted_text(text));
    passages_ = passages_of(asserted_, words_of(asserted_));
    text_ = " " + replace_all(text, "\n", " ") + " ";
  }

  [[nodiscard]] const std::string& asserted() const { return asserted_; }

  /// `is_stated` is the lexical judge's verdict on the asserted text.
  [[nodiscard]] Judgment judge(const std::string& detail, bool is_stated) {
    const Words wanted = words_of(detail);
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (wanted[at].sense.values != 0 && only_guesses(words_, wanted, at)) {
        return {.why = fmt::format("missed: {} is only one guess among others", quote(wanted[at].text))};
      }
    }
    if (contains(text_, " " + as_sentence(detail) + " ")) {
      return {.delivered = true, .why = "credited: the description states it word for word"};
    }
    const Terms keys = embed_terms(*models_, words_where(wanted, lexical::is_key));
    const Evidence evidence = evidence_for(keys);
    // The lexical judge lets one word in five differ, and that word may be the one that matters.
    if (is_stated && (evidence.coverage == 1 || evidence.text.empty() ||
                      models_->infer(evidence.text, detail).contradiction < 0.5)) {
      return {.delivered = true, .why = "credited: the description states it in nearly the same words"};
    }
    if (!is_enough(1, evidence.coverage, keys.size())) {
      return {.why = fmt::format("missed: no passage comes near it (coverage {:.2f})", evidence.coverage)};
    }
    if (const std::optional<std::string> number = missing_number(wanted, evidence.words)) {
      return {.why = fmt::format("missed: the number {} is not in \"{}\"", quote(*number), evidence.text)};
    }
    const double entailment = models_->infer(evidence.text, detail).entailment;
    const bool delivered = is_enough(entailment, evidence.coverage, keys.size());
    return {
        .delivered = delivered,
        .why = fmt::format("{}: entailment {:.2f} and coverage {:.2f} by \"{}\"",
                           delivered ? "credited" : "missed", entailment, evidence.coverage, evidence.text)};
  }

 private:
  /// Returns the passage that covers the most of the keys, joined with the one that adds the most to it, in
  /// the order of the description.
  Evidence evidence_for(const Terms& keys) {
    while (terms_.size() < passages_.size()) {
      terms_.push_back(embed_terms(*models_, words_where(passages_[terms_.size()].words, lexical::is_key)));
    }
    std::vector<std::vector<double>> likeness(passages_.size());
    for (std::size_t at = 0; at < passages_.size(); ++at) {
      std::ranges::transform(keys, std::back_inserter(likeness[at]),
                             [&](const Term& key) { return closest(key, terms_[at]).likeness; });
    }
    const auto covered = [&](std::size_t first, std::size_t second) {
      double sum = 0;
      for (std::size_t key = 0; key < keys.size(); ++key) {
        sum += std::max(likeness[first][key], likeness[second][key]);
      }
      return ratio(sum, keys.size());
    };
    if (passages_.empty()) {
      return {};
    }
    std::size_t best = 0;
    for (std::size_t at = 1; at < passages_.size(); ++at) {
      best = covered(at, at) > covered(best, best) ? at : best;
    }
    std::size_t next = best;
    const auto merit = [&](std::size_t at) {
      return std::pair(covered(best, at), at == best ? 0 : covered(at, at));
    };
    for (std::size_t at = 0; at < passages_.size(); ++at) {
      next = merit(at) > merit(next) ? at : next;
    }
    Evidence evidence{.coverage = covered(best, next)};
    for (const std::size_t at : std::set{best, next}) {
      evidence.text += (evidence.text.empty() ? "" : " ") + passages_[at].text;
      evidence.words.insert(evidence.words.end(), passages_[at].words.begin(), passages_[at].words.end());
    }
    return evidence;
  }

  const Encoders* models_;
  std::string text_;
  std::string asserted_;
  Words words_;
  std::vector<Passage> passages_;
  /// Each passage's keys. They are embedded only once a detail needs them.
  std::vector<Terms> terms_;
};

}  // namespace
}  // namespace semantic

SimulatorEntry<Judge> semantic_judge(const std::shared_ptr<const semantic::Encoders>& models) {
  return {.listing = {.name = "semantic",
                      .about = "Credits a paraphrase, by two small pretrained encoders; needs no server"},
          .revision = "1",
          .make = [models](const Setup& setup) -> Judge {
            setup.identify(semantic::Encoders::identity());
            return [models, first_pass = lexical_judge().make(setup)](const std::vector<Detail>& details,
                                                                      std::string_view output) {
              semantic::Description description(*models, output);
              std::vector<Judgment> judgments = first_pass(details, description.asserted());
              for (std::size_t at = 0; at < details.size(); ++at) {
                judgments[at] = description.judge(details[at].text, judgments[at].delivered);
              }
              return judgments;
            };
          },
          .explains = true,
          .fetch = [models] { models->fetch(); }};
}

}  // namespace querist
