#pragma once

#include <span>
#include <string>
#include <string_view>

#include "metrics/answers/normalize.hpp"
#include "metrics/text/unicode.hpp"

// Exact match and token F1 of a short answer, as the official scorers of the question-answering benchmarks
// compute them. The suites and `querist score` use them.
//
//   const std::vector<std::string> references{"the Eiffel Tower"};
//   const double f1 = token_f1("Eiffel tower", references);  // 1
namespace querist {

/// 1 if the prediction equals any reference once normalised, else 0.
double exact_match(std::string_view prediction, std::span<const std::string> references,
                   Normalizer normalizer = Normalizer::kSquad);

/// The best multiset token F1. Two empty sides score 1, but 0 under TriviaQA's rules.
double token_f1(std::string_view prediction, std::span<const std::string> references,
                Normalizer normalizer = Normalizer::kSquad);

/// CoQA's F1: the mean, over the subsets that leave one reference out, of the best F1 in the subset.
double coqa_f1(std::string_view prediction, std::span<const std::string> references);

/// AmbigQA's F1-answer against one annotation, whose readings each list their aliases.
double f1_answer(std::span<const std::string> predictions, std::span<const Strings> readings);

}  // namespace querist
