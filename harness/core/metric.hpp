#pragma once

#include <array>
#include <span>
#include <string_view>

#include "metrics/stats/confusion.hpp"
#include "metrics/text/bleu.hpp"

namespace querist {

/// A metric that is not a mean but a formula on the sum of its episodes' statistics. One name means one
/// formula in every suite, so stored episodes can be summarised without their suite.
struct PooledMetric {
  std::string_view name;
  std::size_t statistics;
  double (*formula)(std::span<const double>);
  /// For a score of a yes/no decision, the ratios that it is the mean of.
  std::span<const CellRatio> ratios;
};

inline double corpus_bleu(std::span<const double> statistics) { return bleu(statistics); }

constexpr auto kPooledMetrics = std::to_array<PooledMetric>({
    {"bleu", kBleuStatistics, corpus_bleu},
    {"bleu_empty", kBleuStatistics, corpus_bleu},
    {"question_bleu", kBleuStatistics, corpus_bleu},
    {"need_precision", kConfusionCells, positive_precision, std::span(kPrecisions).first(1)},
    {"need_f1", kConfusionCells, positive_f1, std::span(kF1s).first(1)},
    {"need_macro_precision", kConfusionCells, macro_precision, kPrecisions},
    {"need_macro_recall", kConfusionCells, macro_recall, kRecalls},
    {"need_macro_f1", kConfusionCells, macro_f1, kF1s},
});

/// Null for a name that is not in the table.
constexpr const PooledMetric* find_pooled_metric(std::string_view name) {
  for (const PooledMetric& metric : kPooledMetrics) {
    if (metric.name == name) {
      return &metric;
    }
  }
  return nullptr;
}

struct MetricTraits {
  bool higher_is_better = true;
  /// Either end may be infinite.
  double least = 0;
  double most = 1;
  /// The loss that a comparison lets pass, unless it is told otherwise.
  double margin = 0.01;
};

MetricTraits traits_of(std::string_view name);

}  // namespace querist
