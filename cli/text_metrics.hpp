#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "harness/core/catalog.hpp"
#include "metrics/stats/clustered.hpp"
#include "metrics/text/unicode.hpp"

// The metrics of `querist score`.
namespace querist {

struct TextPair {
  std::string prediction;
  Strings references;
};

struct TextMetric {
  std::string name;
  std::string signature;
  std::function<std::vector<double>(const TextPair&)> measure;
  std::function<double(std::span<const double>)> of_item;
  std::function<double(const ClusterSum&)> of_corpus;
};

std::vector<Listing> score_metrics();

/// The metrics that the arguments name. Warns where one would mislead on these pairs.
std::vector<TextMetric> text_metrics(const ScoreArguments& arguments, std::span<const TextPair> pairs,
                                     const Warn& warn);

}  // namespace querist
