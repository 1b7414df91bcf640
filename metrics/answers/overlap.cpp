#include "metrics/answers/overlap.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "metrics/text/ngrams.hpp"

namespace querist {
namespace {

/// Returns the token F1 against each reference, the best first.
std::vector<double> f1_scores(std::string_view prediction, std::span<const std::string> references,
                              Normalizer normalizer) {
  const Strings predicted = split_words(normalize_answer(prediction, normalizer));
  std::vector<double> scores;
  for (const std::string& reference : references) {
    const Strings expected = split_words(normalize_answer(reference, normalizer));
    const bool agree_on_nothing =
        predicted.empty() && expected.empty() && normalizer != Normalizer::kTriviaQa;
    scores.push_back(agree_on_nothing ? 1 : token_f_measure(predicted, expected));
  }
  std::ranges::sort(scores, std::greater{});
  return scores;
}

}  // namespace

double exact_match(std::string_view prediction, std::span<const std::string> references,
                   Normalizer normalizer) {
  const std::string predicted = normalize_answer(prediction, normalizer);
  const auto matches = [&](const std::string& reference) {
    return normalize_answer(reference, normalizer) == predicted;
  };
  return std::ranges::any_of(references, matches) ? 1 : 0;
}

double token_f1(std::string_view prediction, std::span<const std::string> references, Normalizer normalizer) {
  const std::vector<double> scores = f1_scores(prediction, references, normalizer);
  return scores.empty() ? 0 : scores.front();
}

double coqa_f1(std::string_view prediction, std::span<const std::string> references) {
  const std::vector<double> scores = f1_scores(prediction, references, Normalizer::kSquad);
  if (scores.size() < 2) {
    return scores.empty() ? 0 : scores.front();
  }
  const auto count = static_cast<double>(scores.size());
  return (((count - 1) * scores[0]) + scores[1]) / count;
}

double f1_answer(std::span<const std::string> predictions, std::span<const Strings> readings) {
  // The official matching is greedy in the readings' order, not optimal.
  Strings unmatched(predictions.begin(), predictions.end());
  for (const Strings& aliases : readings) {
    const auto match = std::ranges::find_if(
        unmatched, [&](const std::string& answer) { return exact_match(answer, aliases) > 0; });
    if (match != unmatched.end()) {
      unmatched.erase(match);
    }
  }
  return f_measure(predictions.size() - unmatched.size(), predictions.size(), readings.size());
}

}  // namespace querist
