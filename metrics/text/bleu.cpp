#include "metrics/text/bleu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "metrics/text/ngrams.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

constexpr std::size_t kMatches = 2;
constexpr std::size_t kTotals = kMatches + kMaxNgramOrder;

double smoothing_value(const BleuOptions& options) {
  return options.smoothing_value.value_or(options.smoothing == Smoothing::kFloor ? 0.1 : 1.0);
}

/// Returns the reference length that is closest to `length`. The shorter one wins a tie.
std::size_t closest_length(const std::vector<TokenIds>& references, std::size_t length) {
  const auto closest = std::ranges::min_element(references, {}, [length](const TokenIds& reference) {
    return std::pair(std::max(reference.size(), length) - std::min(reference.size(), length),
                     reference.size());
  });
  return closest == references.end() ? 0 : closest->size();
}

}  // namespace

std::vector<double> bleu_statistics(std::string_view prediction, std::span<const std::string> references,
                                    const BleuOptions& options) {
  const auto tokenize = [&](std::string_view text) {
    return options.lowercase ? bleu_tokens(lower(text), options.tokenizer)
                             : bleu_tokens(text, options.tokenizer);
  };
  std::vector<TokenList> expected;
  std::ranges::transform(references, std::back_inserter(expected), tokenize);
  const NumberedTokens tokens = number_tokens(tokenize(prediction), expected);
  const auto matches = ngram_matches(tokens, kMaxNgramOrder);

  std::vector<double> statistics(kBleuStatistics);
  statistics[0] = static_cast<double>(tokens.predicted.size());
  statistics[1] = static_cast<double>(closest_length(tokens.expected, tokens.predicted.size()));
  for (std::size_t n = 0; n < kMaxNgramOrder; ++n) {
    statistics[kMatches + n] = static_cast<double>(matches.at(n));
    statistics[kTotals + n] = static_cast<double>(ngram_count(tokens.predicted.size(), n + 1));
  }
  return statistics;
}

double bleu(std::span<const double> statistics, const BleuOptions& options) {
  if (statistics[kMatches] == 0) {
    return 0;
  }
  double log_precisions = 0;
  double orders = 0;
  double halving = 1;
  for (std::size_t n = 0; n < kMaxNgramOrder; ++n) {
    const double added = options.smoothing == Smoothing::kAddK && n > 0 ? smoothing_value(options) : 0;
    const double total = statistics[kTotals + n] + added;
    double matches = statistics[kMatches + n] + added;
    if (total == 0 && options.effective_order) {
      break;
    }
    if (matches == 0 && options.smoothing == Smoothing::kExp) {
      halving /= 2;
      matches = halving;
    } else if (matches == 0 && options.smoothing == Smoothing::kFloor) {
      matches = smoothing_value(options);
    }
    if (total == 0 || matches == 0) {
      return 0;
    }
    log_precisions += std::log(matches / total);
    ++orders;
  }
  const double log_brevity = std::min(0.0, 1 - (statistics[1] / statistics[0]));
  return 100 * std::exp(log_brevity + (log_precisions / orders));
}

std::string bleu_signature(const BleuOptions& options, std::optional<std::size_t> references) {
  const bool has_value = options.smoothing == Smoothing::kFloor || options.smoothing == Smoothing::kAddK;
  return fmt::format("nrefs:{}|case:{}|eff:{}|tok:{}|smooth:{}{}|version:2.6.0",
                     references ? std::to_string(*references) : "var", options.lowercase ? "lc" : "mixed",
                     options.effective_order ? "yes" : "no",
                     kBleuTokenizerNames.at(static_cast<std::size_t>(options.tokenizer)),
                     kSmoothingNames.at(static_cast<std::size_t>(options.smoothing)),
                     has_value ? fmt::format("[{:.2f}]", smoothing_value(options)) : "");
}

}  // namespace querist
