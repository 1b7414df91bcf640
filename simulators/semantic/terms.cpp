#include "simulators/semantic/terms.hpp"

#include <algorithm>

#include "harness/core/numbers.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::semantic {
namespace {

constexpr std::string_view kKindWords =
    "which kind kinds type types sort sorts category categories class classes variety form aspect";

/// The ways to say "ask", "want" and "tell" beyond the lexicon's framing words.
constexpr std::string_view kAskingWords =
    "looking seeking searching intend intended intending meaning inquiring enquiring concerned information "
    "info "
    "learn find hear provide give share confirm indicate explain describe elaborate let understand able "
    "possible precisely actually really perhaps maybe trying needed needs required telling clarifying "
    "specifying question request answer ones thing things something anything instead envision imagine";

/// Unrelated words have a cosine of about 0.3 under the sentence model, and synonyms one of 0.7 or more.
constexpr double kUnrelated = 0.45;
constexpr double kSynonymous = 0.8;

/// The model puts "red" next to "blue" and "2003" next to "2008", though each rules the other out.
bool are_rivals(const Word& first, const Word& second) {
  constexpr Topics kExclusive = topic::kColor | topic::kNumber | topic::kPosition;
  const auto is_numeral = [](const Word& word) {
    return is_ascii_digit(static_cast<char32_t>(word.stem.front()));
  };
  return (first.sense.values & second.sense.values & kExclusive) != 0 || is_numeral(first) ||
         is_numeral(second);
}

double likeness_of(const Term& first, const Term& second) {
  if (first.word.stem == second.word.stem) {
    return 1;
  }
  if (are_rivals(first.word, second.word)) {
    return 0;
  }
  const double cosine = encoders::similarity(first.embedding, second.embedding);
  return std::clamp((cosine - kUnrelated) / (kSynonymous - kUnrelated), 0.0, 0.95);
}

}  // namespace

std::string Encoders::identity() {
  return encoders::SentenceEncoder::identity() + " " + encoders::EntailmentModel::identity();
}

void Encoders::fetch() const {
  sentences.fetch();
  entailment.fetch();
}

std::vector<double> Encoders::similarities(const std::string& text,
                                           std::span<const std::string> others) const {
  Strings texts(others.begin(), others.end());
  texts.push_back(text);
  const std::vector<encoders::Embedding> embeddings = sentences.embed(texts);
  std::vector<double> cosines(others.size());
  for (std::size_t at = 0; at < others.size(); ++at) {
    cosines[at] = encoders::similarity(embeddings[at], embeddings.back());
  }
  return cosines;
}

encoders::Inference Encoders::infer(const std::string& premise, const std::string& hypothesis) const {
  const encoders::TextPair pair{.premise = premise, .hypothesis = hypothesis};
  return entailment.infer({&pair, 1}).front();
}

bool is_term(const Word& word) {
  return word.is_content() && !word.stem.empty() && !asks_for_kind(word) &&
         !is_one_of(word.text, kAskingWords);
}

bool asks_for_kind(const Word& word) { return is_one_of(word.text, kKindWords); }

Terms embed_terms(const Encoders& models, std::span<const Word> words) {
  Terms terms;
  Stems seen;
  Strings texts;
  for (const Word& word : words) {
    if (!word.stem.empty() && seen.insert(word.stem).second) {
      terms.push_back({.word = word});
      texts.push_back(word.text);
    }
  }
  if (!texts.empty()) {
    for (std::size_t at = 0; encoders::Embedding& embedding : models.sentences.embed(texts)) {
      terms[at++].embedding = std::move(embedding);
    }
  }
  return terms;
}

Match closest(const Term& wanted, const Terms& among) {
  Match best;
  for (const Term& term : among) {
    if (const double likeness = likeness_of(wanted, term); likeness > best.likeness) {
      best = {.likeness = likeness, .word = term.word.text};
    }
  }
  return best;
}

double coverage(const Terms& wanted, const Terms& among) {
  double sum = 0;
  for (const Term& term : wanted) {
    sum += closest(term, among).likeness;
  }
  return ratio(sum, wanted.size());
}

bool has_any(std::span<const Word> words, std::string_view list) {
  return std::ranges::any_of(words, [&](const Word& word) { return is_one_of(word.text, list); });
}

std::string spelled(std::span<const Word> words) {
  Strings texts;
  std::ranges::transform(words, std::back_inserter(texts), &Word::text);
  return join(texts, " ");
}

bool is_negative(std::span<const Word> words) {
  return std::ranges::any_of(words, [](const Word& word) { return word.sense.role == WordRole::kNegator; });
}

}  // namespace querist::semantic
