#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/text/bleu_tokenizer.hpp"

// BLEU as sacreBLEU 2.6.0 computes it.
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

/// Prediction length, reference length, four match counts and four totals. They add up over a corpus.
constexpr std::size_t kBleuStatistics = 10;

std::vector<double> bleu_statistics(std::string_view prediction, std::span<const std::string> references,
                                    const BleuOptions& options = {});

/// From 0 to 100.
double bleu(std::span<const double> statistics, const BleuOptions& options = {});

/// `references` is the number for each item, or none where it varies.
std::string bleu_signature(const BleuOptions& options, std::optional<std::size_t> references);

}  // namespace querist
