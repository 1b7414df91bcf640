#include "metrics/text/ngrams.hpp"

#include <algorithm>
#include <iterator>

namespace querist {

TokenIds Vocabulary::ids(std::span<const std::string> tokens) {
  TokenIds result;
  result.reserve(tokens.size());
  for (const std::string& token : tokens) {
    result.push_back(ids_.try_emplace(token, static_cast<std::uint32_t>(ids_.size())).first->second);
  }
  return result;
}

Ngrams ngrams(const TokenIds& tokens, std::size_t order) {
  Ngrams grams(tokens.size() >= order ? tokens.size() - order + 1 : 0);
  for (std::size_t i = 0; i < grams.size(); ++i) {
    std::ranges::copy(std::span(tokens).subspan(i, order), grams[i].begin());
  }
  std::ranges::sort(grams);
  return grams;
}

Ngrams union_of(const Ngrams& left, const Ngrams& right) {
  Ngrams both;
  std::ranges::set_union(left, right, std::back_inserter(both));
  return both;
}

std::size_t shared_count(const Ngrams& left, const Ngrams& right) {
  Ngrams shared;
  std::ranges::set_intersection(left, right, std::back_inserter(shared));
  return shared.size();
}

double f_measure(std::size_t hits, std::size_t predicted, std::size_t expected) {
  if (hits == 0) {
    return 0;
  }
  const double precision = static_cast<double>(hits) / static_cast<double>(predicted);
  const double recall = static_cast<double>(hits) / static_cast<double>(expected);
  return 2 * precision * recall / (precision + recall);
}

double ngram_f_measure(std::span<const std::string> predicted, std::span<const std::string> expected,
                       std::size_t order) {
  Vocabulary vocabulary;
  const Ngrams ours = ngrams(vocabulary.ids(predicted), order);
  const Ngrams theirs = ngrams(vocabulary.ids(expected), order);
  return f_measure(shared_count(ours, theirs), ours.size(), theirs.size());
}

}  // namespace querist
