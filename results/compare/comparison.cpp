#include "results/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/core/metric.hpp"
#include "harness/core/numbers.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

using Statistics = std::vector<double>;

Statistics mean_of(const ClusterSum& sum) {
  Statistics mean = sum.sums;
  std::ranges::for_each(mean, [&](double& value) { value /= static_cast<double>(sum.count); });
  return mean;
}

/// One side's scores for one task.
struct TaskScores {
  std::string cluster;
  /// Over its repeats, for each of the side's runs.
  std::vector<ClusterSum> by_run;
  /// Over the side's runs.
  std::map<int, ClusterSum> by_repeat;
  std::set<std::size_t> runs_with_it;
  std::size_t missing = 0;

  [[nodiscard]] bool is_scored() const { return !by_repeat.empty(); }

  [[nodiscard]] Statistics mean() const {
    ClusterSum runs;
    for (const ClusterSum& run : by_run) {
      if (run.count > 0) {
        runs.add(mean_of(run));
      }
    }
    return mean_of(runs);
  }

  /// Its mean, had each missing episode scored this.
  [[nodiscard]] double mean_with(double stand_in) const {
    return is_scored() ? std::lerp(mean()[0], stand_in, ratio(missing, missing + total_of(by_run).count))
                       : stand_in;
  }
};

using SideScores = std::map<std::string, TaskScores>;

SideScores scores_of(const Side& side, const std::string& metric) {
  SideScores tasks;
  for (std::size_t run = 0; run < side.runs.size(); ++run) {
    for (const Episode& episode : side.runs[run]->episodes) {
      TaskScores& task = tasks[episode.task];
      task.cluster = episode.cluster;
      task.by_run.resize(side.runs.size());
      task.runs_with_it.insert(run);
      task.missing += episode.status == Status::kMissing ? 1U : 0U;
      const Scores& scores = episode.scores;
      if (scores.values.contains(metric) || scores.statistics.contains(metric)) {
        const Statistics own = scores.values.contains(metric) ? Statistics{scores.values.at(metric)}
                                                              : scores.statistics.at(metric);
        task.by_run[run].add(own);
        task.by_repeat[episode.repeat].add(own);
      }
    }
  }
  std::erase_if(tasks, [&](const auto& task) { return task.second.runs_with_it.size() < side.runs.size(); });
  return tasks;
}

struct Pair {
  std::string task;
  const TaskScores* base;
  const TaskScores* candidate;
};

/// A metric's value for a sum of tasks' statistics.
double value_of(const std::string& metric, const ClusterSum& sum) {
  const PooledMetric* pooled = find_pooled_metric(metric);
  return pooled == nullptr ? mean_of(sum)[0] : pooled->formula(sum.sums);
}

std::vector<ClusterSum> by_cluster(std::span<const Pair> pairs,
                                   const std::function<Statistics(const Pair&)>& statistics) {
  std::map<std::string_view, ClusterSum> sums;
  for (const Pair& pair : pairs) {
    sums[pair.base->cluster].add(statistics(pair));
  }
  std::vector<ClusterSum> clusters;
  clusters.reserve(sums.size());
  for (auto& [name, sum] : sums) {
    clusters.push_back(std::move(sum));
  }
  return clusters;
}

std::vector<VarianceTerm> seed_errors(std::span<const Pair> pairs, const std::string& metric) {
  std::vector<VarianceTerm> terms;
  for (const auto side : {&Pair::base, &Pair::candidate}) {
    std::vector<double> values;
    for (std::size_t run = 0; run < (pairs.front().*side)->by_run.size(); ++run) {
      ClusterSum sum;
      for (const Pair& pair : pairs) {
        if (const ClusterSum& own = (pair.*side)->by_run[run]; own.count > 0) {
          sum.add(mean_of(own));
        }
      }
      if (sum.count > 0) {
        values.push_back(value_of(metric, sum));
      }
    }
    if (const auto count = static_cast<double>(values.size()); count > 1) {
      terms.push_back({.variance = sample_variance(values) / count, .df = count - 1});
    }
  }
  return terms;
}

/// Both sides meet the same intent in the same repeat, so repeats are paired too.
std::optional<double> repeat_variance(std::span<const Pair> pairs) {
  double sum = 0;
  for (const Pair& pair : pairs) {
    std::vector<double> differences;
    for (const auto& [repeat, base] : pair.base->by_repeat) {
      if (pair.candidate->by_repeat.contains(repeat)) {
        differences.push_back(mean_of(pair.candidate->by_repeat.at(repeat))[0] - mean_of(base)[0]);
      }
    }
    if (differences.size() < 2) {
      return std::nullopt;
    }
    sum += sample_variance(differences) / static_cast<double>(differences.size());
  }
  return ratio(sum, pairs.size() * pairs.size());
}

std::array<double, 2> bounds_of(std::span<const Pair> pairs, const MetricTraits& traits) {
  ClusterSum sum;
  for (const Pair& pair : pairs) {
    sum.add(std::array{pair.candidate->mean_with(traits.least) - pair.base->mean_with(traits.most),
                       pair.candidate->mean_with(traits.most) - pair.base->mean_with(traits.least)});
  }
  return {mean_of(sum)[0], mean_of(sum)[1]};
}

/// The same dialogues on a sample do not show that two policies are one: new weights may differ only on tasks
/// that it lacks. So both must also be known to be the same, or be one and the same run.
bool is_same_policy(const Matchup& matchup) {
  const auto same_run = [](const StoredRun* base, const StoredRun* candidate) {
    std::map<std::pair<std::string_view, int>, const Episode*> played;
    for (const Episode& episode : base->episodes) {
      played[{episode.task, episode.repeat}] = &episode;
    }
    std::error_code unreadable;
    const bool is_known = !unknown_roles(base->manifest).contains("policy") &&
                          base->manifest.settings.policy.kind() != Spec::Kind::kPredictions;
    return (is_known || std::filesystem::equivalent(base->folder, candidate->folder, unreadable)) &&
           base->manifest.policy_identity == candidate->manifest.policy_identity &&
           confounds(base->manifest, candidate->manifest).empty() &&
           std::ranges::all_of(candidate->episodes, [&](const Episode& episode) {
             const Episode* other = played[{episode.task, episode.repeat}];
             return other == nullptr ||
                    (other->dialogue == episode.dialogue && other->answer == episode.answer);
           });
  };
  return std::ranges::is_permutation(matchup.base.runs, matchup.candidate.runs, same_run);
}

void check_measure(const Matchup& matchup, const std::string& metric) {
  const auto signature = [&](const StoredRun* run) {
    const auto found = std::ranges::find_if(
        run->manifest.measures, [&](const auto& measure) { return metric.starts_with(measure.first); });
    return found == run->manifest.measures.end() ? "" : found->second;
  };
  for (const Side* side : {&matchup.base, &matchup.candidate}) {
    for (const StoredRun* run : side->runs) {
      if (contains(metric, "rouge") &&
          run->manifest.rules.unicode_rouge != matchup.base.manifest().rules.unicode_rouge) {
        throw InputError(fmt::format(
            "{} and {} split words differently for {}; `querist rescore` brings the older one up to date",
            matchup.base.folder(), run->folder.string(), metric));
      }
      if (signature(run) != signature(matchup.base.runs.front())) {
        throw InputError(
            fmt::format("{} and {} do not measure {} with the same models and options; `querist rescore` one "
                        "with the other's",
                        matchup.base.folder(), run->folder.string(), metric));
      }
    }
  }
}

/// Lists the tasks that differ, and returns the largest difference that a task could show.
double add_movers(Comparison& found, std::span<const Pair> pairs) {
  double least = 0;
  double most = 1;
  for (const Pair& pair : pairs) {
    const Mover mover{.task = pair.task,
                      .base = value_of(found.metric, {1, pair.base->mean()}),
                      .candidate = value_of(found.metric, {1, pair.candidate->mean()})};
    least = std::min({least, mover.base, mover.candidate});
    most = std::max({most, mover.base, mover.candidate});
    const auto is_close = [](double one, double other) { return std::abs(one - other) < 1e-12; };
    found.differing += std::ranges::equal(pair.base->mean(), pair.candidate->mean(), is_close) ? 0U : 1U;
    if (!is_close(mover.base, mover.candidate)) {
      found.movers.push_back(mover);
    }
  }
  std::ranges::stable_sort(found.movers, {}, [&](const Mover& mover) {
    return (found.higher_is_better ? 1 : -1) * (mover.candidate - mover.base);
  });
  const MetricTraits traits = traits_of(found.metric);
  // A score without limits is taken to keep within those that were seen.
  return std::isfinite(traits.most - traits.least) ? traits.most - traits.least : most - least;
}

/// A precision rests on the few tasks that were asked about, so one changed decision can move it far.
double effect_of_one_decision(const PooledMetric* metric, const ClusterSum& total) {
  if (metric == nullptr || metric->ratios.empty()) {
    return 0;
  }
  double largest = 0;
  for (std::size_t cell = 0; cell < kConfusionCells; ++cell) {
    // The other decision on the same task lies two cells away.
    Statistics changed = total.sums;
    changed[cell] = std::max(changed[cell] - 1, 0.0);
    changed[(cell + 2) % kConfusionCells] += total.sums[cell] - changed[cell];
    largest = std::max(largest, std::abs(metric->formula(changed) - metric->formula(total.sums)));
  }
  return largest * static_cast<double>(total.count);
}

void estimate(Comparison& found, std::span<const Pair> pairs, const Matchup& matchup) {
  const std::vector<ClusterSum> base = by_cluster(pairs, [](const Pair& pair) { return pair.base->mean(); });
  const std::vector<ClusterSum> candidate =
      by_cluster(pairs, [](const Pair& pair) { return pair.candidate->mean(); });
  found.clusters = base.size();
  found.base = value_of(found.metric, total_of(base));
  found.candidate = value_of(found.metric, total_of(candidate));
  const Scale scale{
      .limit = add_movers(found, pairs),
      .trivial = 2 * traits_of(found.metric).margin,
      .effect_of_one = effect_of_one_decision(find_pooled_metric(found.metric), total_of(base))};
  if (found.differing == 0 && is_same_policy(matchup)) {
    found.difference = {.method = "identical"};
    return;
  }
  if (found.clusters < 2) {
    if (found.differing > 0) {
      return;
    }
    found.difference = mean_difference(std::array{ClusterSum{.count = pairs.size(), .sums = {0}}}, scale);
  } else if (const PooledMetric* pooled = find_pooled_metric(found.metric)) {
    found.difference = formula_difference(base, candidate, pooled->formula, scale);
  } else {
    found.difference = mean_difference(
        by_cluster(
            pairs,
            [](const Pair& pair) { return Statistics{pair.candidate->mean()[0] - pair.base->mean()[0]}; }),
        scale);
    found.repeat_variance = repeat_variance(pairs);
  }
  found.task_error = effective_variance(*found.difference);
  found.seed_errors = seed_errors(pairs, found.metric);
  found.task_interval = for_gate(*found.difference, found.higher_is_better);
  found.difference->inference = for_gate(*found.difference, found.higher_is_better, found.seed_errors);
  found.difference->method += found.seed_errors.empty() ? "" : "+seeds";
}

}  // namespace

double Comparison::se() const {
  // Where nothing varied, the sample's own error of 0 would claim certainty.
  const double own =
      difference->method.starts_with("gaffke") ? task_error.variance : difference->tasks.variance;
  return std::sqrt(own + combined(seed_errors).variance);
}

std::string Comparison::label() const {
  return condition.empty() ? suite : fmt::format("{} ({})", suite, condition);
}

std::set<std::string> metrics_of(const Side& side) {
  std::set<std::string> names;
  for (const StoredRun* run : side.runs) {
    for (const Episode& episode : run->episodes) {
      const auto add = [&](const auto& score) { names.insert(score.first); };
      std::ranges::for_each(episode.scores.values, add);
      std::ranges::for_each(episode.scores.statistics, add);
    }
  }
  return names;
}

Comparison compare(const Matchup& matchup, const std::string& metric) {
  check_measure(matchup, metric);
  const MetricTraits traits = traits_of(metric);
  const Settings& settings = matchup.base.manifest().settings;
  Comparison found{.suite = settings.suite,
                   .condition = matchup.condition,
                   .metric = metric,
                   .manifest = matchup.base.manifest(),
                   .higher_is_better = traits.higher_is_better,
                   .repeats = std::min(settings.repeats, matchup.candidate.manifest().settings.repeats),
                   .base_failures = matchup.base.failures(),
                   .candidate_failures = matchup.candidate.failures()};
  const SideScores base = scores_of(matchup.base, metric);
  const SideScores candidate = scores_of(matchup.candidate, metric);
  std::vector<Pair> pairs;
  for (const auto& [task, ours] : base) {
    if (const auto other = candidate.find(task); other != candidate.end()) {
      const TaskScores& theirs = other->second;
      ++found.shared_tasks;
      found.missing += ours.missing + theirs.missing;
      if ((ours.is_scored() || ours.missing > 0) && (theirs.is_scored() || theirs.missing > 0)) {
        pairs.push_back({.task = task, .base = &ours, .candidate = &theirs});
      } else if (ours.is_scored() || theirs.is_scored()) {
        ++found.unpaired;
      }
    }
  }
  if (found.shared_tasks == 0) {
    throw InputError(
        fmt::format("{} and {} have no task in common", matchup.base.folder(), matchup.candidate.folder()));
  }
  if (found.missing > 0 && !pairs.empty() && find_pooled_metric(metric) == nullptr &&
      std::isfinite(traits.most - traits.least)) {
    found.bounds = bounds_of(pairs, traits);
  }
  std::erase_if(pairs,
                [](const Pair& pair) { return !pair.base->is_scored() || !pair.candidate->is_scored(); });
  found.tasks = pairs.size();
  if (!pairs.empty()) {
    estimate(found, pairs, matchup);
  }
  return found;
}

}  // namespace querist
