#include "harness/scoring/text_scores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "harness/core/metric.hpp"
#include "harness/core/numbers.hpp"
#include "harness/core/parallel.hpp"
#include "harness/io/limits.hpp"
#include "metrics/answers/overlap.hpp"
#include "metrics/stats/clustered.hpp"
#include "metrics/text/bleu.hpp"
#include "metrics/text/rouge.hpp"

namespace querist {
namespace {

using Statistics = std::vector<double>;

struct TextMetric {
  std::string name;
  std::string signature;
  /// Metrics of one family share their statistics, which are measured once.
  std::string family;
  std::function<Statistics(const TextPair&)> measure;
  std::function<double(std::span<const double>)> of_item;
  std::function<double(const ClusterSum&)> of_corpus;
};

TextMetric mean_metric(const std::string& name, std::string signature,
                       std::function<Statistics(const TextPair&)> measure, std::size_t column = 0) {
  return {.name = name,
          .signature = std::move(signature),
          .family = name,
          .measure = std::move(measure),
          .of_item = [column](std::span<const double> statistics) { return statistics[column]; },
          .of_corpus = [column](const ClusterSum& total) { return ratio(total.sums[column], total.count); }};
}

TextMetric bleu_metric(const BleuOptions& options, std::span<const TextPair> pairs, const Warn& warn) {
  const std::size_t references = pairs.front().references.size();
  const bool varies =
      std::ranges::any_of(pairs, [&](const TextPair& pair) { return pair.references.size() != references; });
  const auto count = static_cast<double>(pairs.size());
  BleuOptions sentence = options;
  sentence.effective_order = true;
  return {
      .name = "bleu",
      .signature = bleu_signature(options, varies ? std::nullopt : std::optional(references)),
      .family = "bleu",
      .measure =
          [options](const TextPair& pair) {
            return bleu_statistics(pair.prediction, pair.references, options);
          },
      .of_item = [sentence](std::span<const double> statistics) { return bleu(statistics, sentence); },
      .of_corpus =
          [options, count, warn](const ClusterSum& total) {
            if (total.sums[1] < 4 * count) {
              warn(
                  "the references average under four tokens, where corpus BLEU can be 0 for perfect answers; "
                  "--per-item gives sentence BLEU, and --tokenize zh or char splits unspaced text");
            }
            return bleu(total.sums, options);
          }};
}

void check_rouge_lengths(std::span<const TextPair> pairs) {
  const auto is_long = [](std::string_view text) { return text.size() > kLongestForRouge; };
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    if (is_long(pairs[at].prediction) || std::ranges::any_of(pairs[at].references, is_long)) {
      throw InputError(fmt::format("item {}: a text has over {} bytes, which is the limit for ROUGE", at + 1,
                                   kLongestForRouge));
    }
  }
}

/// rouge-score keeps only a-z and 0-9. A few lost accents barely move its score, but a lost script voids it.
void check_rouge_letters(std::span<const TextPair> pairs, const Warn& warn) {
  const auto losing = std::ranges::count_if(pairs, [](const TextPair& pair) {
    return rouge_drops_letters(pair.prediction) || std::ranges::any_of(pair.references, rouge_drops_letters);
  });
  LetterCounts all;
  std::vector<std::size_t> voided;
  for (std::size_t at = 0; losing > 0 && at < pairs.size(); ++at) {
    const LetterCounts own = rouge_letters(join(pairs[at].references, " "));
    all = {.kept = all.kept + own.kept, .dropped = all.dropped + own.dropped};
    if (own.dropped > own.kept) {
      voided.push_back(at);
    }
  }
  // Chinese takes few letters to say much, so the items are counted too.
  if (all.dropped > all.kept || 2 * voided.size() >= pairs.size()) {
    throw InputError(fmt::format(
        "item {}: ROUGE's default tokenizer keeps only a-z and 0-9, so the references of {} of the {} items "
        "lose most of their letters. Give --tokenize unicode to keep them, or --tokenize ascii for "
        "rouge-score's value all the same",
        voided.front() + 1, voided.size(), pairs.size()));
  }
  if (losing > 0) {
    warn(fmt::format(
        "ROUGE's default tokenizer keeps only a-z and 0-9, and drops letters from {} of {} items; "
        "--tokenize unicode keeps them",
        losing, pairs.size()));
  }
}

TextMetric rouge_metric(const std::string& name, const RougeOptions& options) {
  const auto kind = choose_enum<Rouge>("metric", name, kRougeNames);
  if (kind == Rouge::kLsum) {
    return mean_metric(name, rouge_signature(options), [options](const TextPair& pair) {
      return Statistics{rouge(Rouge::kLsum, pair.prediction, pair.references, options)};
    });
  }
  const auto measure = [options](const TextPair& pair) {
    const auto scores = rouge_1_2_l(pair.prediction, pair.references, options);
    return Statistics(scores.begin(), scores.end());
  };
  TextMetric metric = mean_metric(name, rouge_signature(options), measure, static_cast<std::size_t>(kind));
  metric.family = "rouge";
  return metric;
}

TextMetric answer_metric(const std::string& name, Normalizer normalizer) {
  if (name == "coqa_f1") {
    return mean_metric(name, "norm:squad|refs:leave-one-out", [](const TextPair& pair) {
      return Statistics{coqa_f1(pair.prediction, pair.references)};
    });
  }
  const auto score = name == "em" ? exact_match : token_f1;
  return mean_metric(
      name, fmt::format("norm:{}|refs:best", kNormalizerNames.at(static_cast<std::size_t>(normalizer))),
      [score, normalizer](const TextPair& pair) {
        return Statistics{score(pair.prediction, pair.references, normalizer)};
      });
}

std::vector<TextMetric> text_metrics(const TextScoreOptions& wanted, std::span<const TextPair> pairs,
                                     const Warn& warn) {
  if (const double value = wanted.smoothing_value.value_or(0); !std::isfinite(value) || value < 0) {
    throw InputError("--smooth-value must be a number, 0 or more");
  }
  BleuOptions bleu_options{
      .smoothing = choose_enum<Smoothing>("smoothing", wanted.smoothing, kSmoothingNames),
      .smoothing_value = wanted.smoothing_value,
      .lowercase = wanted.lowercase};
  RougeOptions rouge_options{.stem = wanted.stem};
  const auto normalizer = choose_enum<Normalizer>("normaliser", wanted.normalizer, kNormalizerNames);
  Strings tokenizers(kBleuTokenizerNames.begin(), kBleuTokenizerNames.end());
  tokenizers.insert(tokenizers.end(), {"unicode", "ascii"});
  bool chose_for_rouge = false;
  for (const std::string& name : wanted.tokenizers) {
    const std::size_t position = choose("tokenizer", name, tokenizers);
    const std::string family = position < kBleuTokenizerNames.size() ? "bleu" : "rouge";
    if (family == "rouge") {
      rouge_options.unicode = name == "unicode";
      chose_for_rouge = true;
    } else {
      bleu_options.tokenizer = static_cast<BleuTokenizer>(position);
    }
    if (std::ranges::none_of(wanted.metrics,
                             [&](const std::string& metric) { return metric.starts_with(family); })) {
      warn(fmt::format("--tokenize {} applies only to {}, so it changes nothing here", name, family));
    }
  }

  const Strings names = metric_names("score");
  std::vector<TextMetric> metrics;
  for (const std::string& name : wanted.metrics) {
    choose("metric", name, names);
    if (name == "bleu") {
      metrics.push_back(bleu_metric(bleu_options, pairs, warn));
    } else {
      metrics.push_back(name.starts_with("rouge") ? rouge_metric(name, rouge_options)
                                                  : answer_metric(name, normalizer));
    }
  }
  if (std::ranges::any_of(wanted.metrics,
                          [](const std::string& name) { return name.starts_with("rouge"); })) {
    check_rouge_lengths(pairs);
    if (!chose_for_rouge) {
      check_rouge_letters(pairs, warn);
    }
  }
  return metrics;
}

}  // namespace

std::vector<TextScore> score_texts(const TextScoreOptions& wanted, std::span<const TextPair> pairs,
                                   const Warn& warn) {
  std::vector<TextScore> scores;
  std::map<std::string, std::vector<Statistics>> by_family;
  for (const TextMetric& metric : text_metrics(wanted, pairs, warn)) {
    std::vector<Statistics>& statistics = by_family[metric.family];
    if (statistics.empty()) {
      statistics.resize(pairs.size());
      parallel_for(pairs.size(), wanted.threads,
                   [&](std::size_t at) { statistics[at] = metric.measure(pairs[at]); });
    }
    TextScore score{.name = metric.name, .signature = metric.signature};
    std::ranges::transform(statistics, std::back_inserter(score.items), metric.of_item);
    if (!wanted.per_item) {
      ClusterSum total;
      std::ranges::for_each(statistics, [&](const std::vector<double>& own) { total.add(own); });
      score.value = metric.of_corpus(total);
    }
    scores.push_back(std::move(score));
  }
  return scores;
}

}  // namespace querist
