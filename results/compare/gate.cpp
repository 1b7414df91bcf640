#include "results/compare/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/core/metric.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

double margin_of(const GateOptions& options, const std::string& metric, bool is_headline) {
  for (const std::string& key : {metric, is_headline ? kHeadline : metric, std::string()}) {
    if (const MetricTraits traits = traits_of(metric); options.margins.contains(key)) {
      if (options.margins.at(key) > traits.most - traits.least) {
        throw InputError(fmt::format(
            "{} runs from {} to {}, so {} is beyond any difference; give METRIC=VALUE on that scale", metric,
            traits.least, traits.most, options.margins.at(key)));
      }
      return options.margins.at(key);
    }
  }
  return traits_of(metric).margin;
}

Verdict verdict_of(const Comparison& comparison) {
  if (comparison.missing > 0) {
    return Verdict::kIncomplete;
  }
  if (!comparison.difference) {
    return Verdict::kInconclusive;
  }
  if (comparison.least_gain() >= -comparison.margin) {
    return Verdict::kPass;
  }
  return comparison.gain() < 0 && comparison.p_adjusted < kAlpha ? Verdict::kRegression
                                                                 : Verdict::kInconclusive;
}

Strings warnings_of(const Comparison& comparison) {
  const std::string name = comparison.label() + " " + comparison.metric;
  Strings found;
  if (comparison.unpaired > 0) {
    found.push_back(fmt::format("{}: {} tasks have this metric on one side only, and are left out", name,
                                comparison.unpaired));
  }
  if (!comparison.difference && comparison.missing == 0) {
    found.push_back(fmt::format(
        "{}: the error is undefined, since it needs paired tasks in more than one cluster", name));
  }
  if (const double reach = comparison.difference ? comparison.gain() - comparison.least_gain() : 0;
      reach > comparison.margin && comparison.verdict != Verdict::kRegression) {
    found.push_back(
        fmt::format("{}: the margin of {:.3g} cannot be reached with {} tasks; an equally good candidate "
                    "would need one of about {:.2g}",
                    name, comparison.margin, comparison.tasks, reach));
  }
  return found;
}

Strings warnings_of(const Matchup& matchup) {
  Strings found;
  if (const Strings others = confounds(matchup.base.manifest(), matchup.candidate.manifest());
      !others.empty()) {
    found.push_back(
        fmt::format("the policies differ in {}, so the difference is not that of their weights alone",
                    join(others, " and ")));
  }
  if (matchup.base.manifest().privileged != matchup.candidate.manifest().privileged) {
    found.emplace_back("one side is privileged: it sees the intent");
  }
  const Settings& settings = matchup.base.manifest().settings;
  if (const std::size_t ours = matchup.base.count(Status::kPolicyError),
      theirs = matchup.candidate.count(Status::kPolicyError);
      ours + theirs > 0) {
    found.push_back(
        fmt::format("{}: the base has {} policy errors and the candidate {}; they score 0, and may ask less",
                    settings.suite, ours, theirs));
  }
  if (settings.repeats != matchup.candidate.manifest().settings.repeats) {
    found.emplace_back(
        "the sides differ in --repeats, so some episodes met other intents and patience, which adds noise");
  }
  const bool lone_base = matchup.base.runs.size() == 1;
  const bool lone_candidate = matchup.candidate.runs.size() == 1;
  if (lone_base || lone_candidate) {
    const std::string lone = lone_base ? "the base" : "the candidate";
    found.push_back(fmt::format("{} has one training seed, so the spread between seeds is not measured",
                                lone_base && lone_candidate ? "each side" : lone));
  }
  return found;
}

/// The comparisons of one wanted metric, in each suite that has it, and pooled.
std::vector<Comparison> compare_all(std::span<const Matchup> matchups, const std::string& wanted,
                                    const GateOptions& options, Strings& warnings) {
  std::vector<Comparison> found;
  std::set<std::string> known;
  std::set<std::string> suites;
  for (const Matchup& matchup : matchups) {
    const Manifest& manifest = matchup.base.manifest();
    const std::string& metric = wanted == kHeadline ? manifest.headline : wanted;
    std::set<std::string> own = metrics_of(matchup.base);
    own.merge(metrics_of(matchup.candidate));
    if (metric.starts_with("ask_") && manifest.settings.ask != "open") {
      warnings.push_back(
          fmt::format("--ask {} fixes {}, so it is not compared there", manifest.settings.ask, metric));
    } else if (own.empty() || own.contains(metric)) {
      found.push_back(compare(matchup, metric));
      found.back().margin = margin_of(options, metric, metric == manifest.headline);
      suites.insert(manifest.settings.suite);
    } else {
      warnings.push_back(fmt::format("{} has no {}", manifest.settings.suite, metric));
    }
    known.merge(own);
  }
  if (found.empty()) {
    choose("metric", wanted, Strings(known.begin(), known.end()));
    throw InputError(warnings.back());
  }
  if (suites.size() > 1) {
    found.push_back(pool(found, wanted));
  }
  return found;
}

std::optional<std::size_t> count_from(double needed) {
  constexpr double kBeyondReach = 1e12;
  return needed < kBeyondReach ? std::optional(static_cast<std::size_t>(std::ceil(needed))) : std::nullopt;
}

}  // namespace

void adjust_p_values(std::span<Comparison> comparisons) {
  std::vector<double> p_values;
  for (const Comparison& comparison : comparisons) {
    p_values.push_back(comparison.difference ? comparison.difference->inference.p : 1);
  }
  for (std::size_t at = 0; const double adjusted : holm(p_values)) {
    comparisons[at++].p_adjusted = adjusted;
  }
}

Gate run_gate(std::span<const Matchup> matchups, const GateOptions& options) {
  Gate gate;
  Strings warnings;
  std::set<Strings> seen;
  Strings gated{"", kHeadline};
  for (const std::string& wanted : options.metrics.empty() ? Strings{kHeadline} : options.metrics) {
    for (Comparison& comparison : compare_all(matchups, wanted, options, warnings)) {
      gated.push_back(comparison.metric);
      if (seen.insert({comparison.label(), comparison.metric}).second) {
        gate.comparisons.push_back(std::move(comparison));
      }
    }
  }
  for (const auto& [metric, margin] : options.margins) {
    if (std::ranges::find(gated, metric) == gated.end()) {
      throw InputError(
          fmt::format("--margin names {}, which is not compared; add it with --metric", quote(metric)));
    }
  }
  adjust_p_values(gate.comparisons);
  for (Comparison& comparison : gate.comparisons) {
    comparison.verdict = verdict_of(comparison);
    gate.verdict = std::max(gate.verdict, comparison.verdict);
    std::ranges::move(warnings_of(comparison), std::back_inserter(warnings));
  }
  for (const Matchup& matchup : matchups) {
    std::ranges::move(warnings_of(matchup), std::back_inserter(warnings));
  }
  std::ranges::copy_if(warnings, std::back_inserter(gate.warnings),
                       [&](const std::string& warning) { return seen.insert({warning}).second; });
  return gate;
}

Needs needs_of(const Comparison& comparison, double size, double power) {
  std::vector<VarianceTerm> terms = comparison.seed_errors;
  terms.push_back(comparison.task_error);
  const VarianceTerm total = combined(terms);
  const double tasks = comparison.task_error.variance;
  const double seeds = combined(comparison.seed_errors).variance;
  Needs needs{
      .detectable =
          (t_quantile(total.df, 1 - (kAlpha / 2)) + t_quantile(total.df, power)) * std::sqrt(total.variance),
      .tasks = count_from(static_cast<double>(comparison.tasks) * growth_needed(size, power, tasks, seeds))};
  if (comparison.repeat_variance) {
    const double noise = std::min(*comparison.repeat_variance, tasks);
    needs.repeats = count_from(
        std::max(1.0, comparison.repeats * growth_needed(size, power, noise, seeds + tasks - noise)));
  }
  return needs;
}

std::optional<std::size_t> more_tasks_to_settle(const Comparison& comparison) {
  constexpr double kPower = 0.8;
  if (comparison.verdict != Verdict::kInconclusive || !comparison.difference) {
    return std::nullopt;
  }
  // Either the margin or 0 must be ruled out, and the farther of them goes first.
  const double gap = std::max(comparison.gain() + comparison.margin, -comparison.gain());
  std::optional<std::size_t> needed = needs_of(comparison, gap, kPower).tasks;
  if (comparison.differing == 0 && comparison.seed_errors.empty()) {
    // While nothing differs, the bound is 1 - (alpha / 2)^(1 / clusters) of the range, and so falls much
    // faster.
    const auto clusters = static_cast<double>(comparison.clusters);
    const double range = -comparison.least_gain() / (1 - std::pow(kAlpha / 2, 1 / clusters));
    needed =
        count_from(-std::log(kAlpha / 2) * range / gap * static_cast<double>(comparison.tasks) / clusters);
  }
  return needed ? std::optional(std::max(*needed, comparison.tasks + 1) - comparison.tasks) : std::nullopt;
}

}  // namespace querist
