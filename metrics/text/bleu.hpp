#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/text/bleu_tokenizer.hpp"

// BLEU as sacreBLEU 2.6.0 computes it, for the suites and `querist score`. It takes two steps, so that the
// statistics of many items can be summed into a corpus score, or resampled.
//
//   const std::vector<std::string> references{"the cat sat on the mat"};
//   const double score = bleu(bleu_statistics("the cat sat on a mat", references));
namespace querist {

enum class Smoothing : std::uint8_t { kExp, kFloor, kAddK, kNone };

/// sacreBLEU's names, in the order of the enumerators.
constexpr std::array<std::string_view, 4> kSmoothingNames{"exp", "floor", "add-k", "none"};

struct BleuOptions {
  BleuTokenizer tokenizer = BleuTokenizer::k13a;
  Smoothing smoothing = Smoothing::kExp;
  /// Defaults to 0.1 for floor and to 1 for add-k.
  std::optional<double> smoothing_value;
  bool lowercase = false;
  /// Averages only over the orders that the prediction has, as sentence BLEU does.
  bool effective_order = false;
};

/// An item's statistics are the prediction's length, the reference's length, four counts of matching n-grams,
/// and four counts of all n-grams. They add up over a corpus.
constexpr std::size_t kBleuStatistics = 10;

std::vector<double> bleu_statistics(std::string_view prediction, std::span<const std::string> references,
                                    const BleuOptions& options = {});

/// Returns BLEU, from 0 to 100, for one item's statistics or for their sum over a corpus.
double bleu(std::span<const double> statistics, const BleuOptions& options = {});

/// Returns the signature that names these settings. `references` is the number of references for each item,
/// or unset where it varies.
std::string bleu_signature(const BleuOptions& options, std::optional<std::size_t> references);

}  // namespace querist
