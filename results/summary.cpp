#include "results/summary.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "harness/core/metric.hpp"
#include "harness/core/numbers.hpp"
#include "metrics/text/rouge.hpp"
#include "results/manifest.hpp"

namespace querist {
namespace {

JsonOutput estimate_json(const std::string& name, const Estimate& estimate) {
  const std::optional<Uncertainty>& error = estimate.uncertainty;
  JsonOutput json{{"value", estimate.value},
                  {"se", error ? JsonOutput(error->se) : nullptr},
                  {"ci", error ? JsonOutput::array({error->low, error->high}) : nullptr},
                  {"df", error ? JsonOutput(error->df) : nullptr},
                  {"method", error_method(name)},
                  {"n", estimate.count},
                  {"clusters", estimate.clusters}};
  if (contains(name, "bleu")) {
    json["signature"] = bleu_signature({}, std::nullopt);
  } else if (contains(name, "rouge")) {
    json["signature"] = rouge_signature({});
  }
  return json;
}

}  // namespace

Summary summarize(std::span<const Episode> episodes) {
  Summary summary;
  std::set<std::string_view> tasks;
  std::set<std::string_view> clusters;
  Tally tally;
  for (const Episode& episode : episodes) {
    tasks.insert(episode.task);
    clusters.insert(episode.cluster);
    summary.counts.policy_errors += episode.status == Status::kPolicyError ? 1 : 0;
    summary.counts.missing += episode.status == Status::kMissing ? 1 : 0;
    for (const auto& [name, value] : episode.scores.values) {
      tally.add(name, episode.cluster, std::span(&value, 1));
    }
    for (const auto& [name, statistics] : episode.scores.statistics) {
      tally.add(name, episode.cluster, statistics);
    }
  }
  summary.counts.tasks = tasks.size();
  summary.counts.episodes = episodes.size();
  summary.counts.clusters = clusters.size();
  summary.metrics = tally.estimates();
  return summary;
}

std::map<std::string, Estimate> Tally::estimates() const {
  std::map<std::string, Estimate> metrics;
  for (const auto& [name, by_cluster] : sums_) {
    std::vector<ClusterSum> parts;
    parts.reserve(by_cluster.size());
    for (const auto& [cluster, sum] : by_cluster) {
      parts.push_back(sum);
    }
    const PooledMetric* pooled = find_pooled_metric(name);
    metrics[name] = pooled == nullptr ? clustered_mean(parts) : clustered_formula(parts, pooled->formula);
  }
  return metrics;
}

std::optional<std::array<double, 2>> bounds_of(const std::string& metric, const Estimate& estimate,
                                               std::size_t missing) {
  const MetricTraits traits = traits_of(metric);
  if (missing == 0 || find_pooled_metric(metric) != nullptr || !std::isfinite(traits.most - traits.least)) {
    return std::nullopt;
  }
  const double share = ratio(missing, missing + estimate.count);
  return std::array{std::lerp(estimate.value, traits.least, share),
                    std::lerp(estimate.value, traits.most, share)};
}

std::string error_method(const std::string& metric) {
  return find_pooled_metric(metric) == nullptr ? "cr2" : "cr2-delta";
}

JsonOutput summary_json(const Summary& summary) {
  JsonOutput metrics = JsonOutput::object();
  for (const auto& [name, estimate] : summary.metrics) {
    metrics[name] = estimate_json(name, estimate);
    if (const auto bounds = bounds_of(name, estimate, summary.counts.missing)) {
      metrics[name]["bounds"] = *bounds;
    }
  }
  const Counts& counts = summary.counts;
  return {{"format", kRunFormat},
          {"counts",
           {{"tasks", counts.tasks},
            {"episodes", counts.episodes},
            {"clusters", counts.clusters},
            {"policy_errors", counts.policy_errors},
            {"missing", counts.missing}}},
          {"metrics", std::move(metrics)}};
}

std::optional<Uncertainty> clipped(std::optional<Uncertainty> error, const std::string& metric) {
  if (error) {
    error->low = std::max(error->low, traits_of(metric).least);
    error->high = std::min(error->high, traits_of(metric).most);
  }
  return error;
}

}  // namespace querist
