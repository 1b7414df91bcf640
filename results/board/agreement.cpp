#include "results/board/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/core/metric.hpp"
#include "metrics/text/unicode.hpp"
#include "results/compare/across.hpp"
#include "results/compare/side_scores.hpp"

namespace querist {
namespace {

using EntryPair = std::array<const Entry*, 2>;

std::string level_label(const Manifest& manifest, const std::string& axis) {
  return role_label(manifest.settings.*find_role(axis)->spec);
}

/// Orders a side's training seeds so that they line up with another side's, whatever their folders' names.
Side by_policy_identity(Side side) {
  std::ranges::sort(side.runs, {}, [](const StoredRun* run) {
    return std::tie(run->manifest.policy_identity, run->manifest.settings.tags);
  });
  return side;
}

/// The entries of each policy that is ranked in both columns. There are none unless the columns differ in the
/// axis alone.
std::vector<EntryPair> shared_entries(const Column& first, const Column& second, const std::string& axis,
                                      const Warn& warn) {
  std::vector<EntryPair> shared;
  if (first.manifest().tasks_fingerprint != second.manifest().tasks_fingerprint) {
    return shared;
  }
  Strings left_out;
  for (const Entry& entry : first.entries) {
    const Entry* other = second.find(entry.row);
    if (other == nullptr || !entry.rank || !other->rank) {
      continue;
    }
    if (const Strings obstacles =
            obstacles_across(by_policy_identity(entry.side), by_policy_identity(other->side), axis);
        obstacles.empty()) {
      shared.push_back({&entry, other});
    } else {
      left_out.push_back(fmt::format("{} and {} are left out, since {}", entry.side.folder(),
                                     other->side.folder(), join(obstacles, "; ")));
    }
  }
  for (const auto& [own, other] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    for (const Entry& entry : own->entries) {
      if (entry.rank && other->find(entry.row) == nullptr) {
        left_out.push_back(fmt::format("{} has no run under the {} {}, and is left out there",
                                       entry.side.folder(), axis, level_label(other->manifest(), axis)));
      }
    }
  }
  if (!shared.empty()) {
    std::ranges::for_each(left_out, warn);
  }
  return shared;
}

/// Sums the scores by cluster, in the layout of `bootstrap_tau`. It takes the tasks that every entry scored.
std::vector<ClusterSum> sums_by_cluster(std::span<const EntryPair> shared, const std::string& metric) {
  std::map<std::string, std::vector<double>> by_task;
  std::map<std::string, std::size_t> cluster_of;
  for (const std::size_t environment : {0U, 1U}) {
    for (const EntryPair& entries : shared) {
      const SideScores scores(entries.at(environment)->side, metric);
      for (std::size_t task = 0; task < scores.size(); ++task) {
        cluster_of.emplace(scores.id(task), scores.cluster(task));
        if (scores.is_scored(task)) {
          by_task[scores.id(task)].push_back(scores.mean(task).front());
        }
      }
    }
  }
  std::map<std::size_t, ClusterSum> clusters;
  for (const auto& [task, scores] : by_task) {
    if (scores.size() == 2 * shared.size()) {
      clusters[cluster_of.at(task)].add(scores);
    }
  }
  std::vector<ClusterSum> sums;
  std::ranges::transform(clusters, std::back_inserter(sums), [](const auto& entry) { return entry.second; });
  return sums;
}

RankAgreement agreement_of(const Column& first, const Column& second, std::span<const EntryPair> shared) {
  const std::string& metric = first.metric;
  if (find_pooled_metric(metric) != nullptr) {
    throw InputError(fmt::format("{} is no mean of episodes; choose a metric that is", metric));
  }
  const std::vector<ClusterSum> clusters = sums_by_cluster(shared, metric);
  if (clusters.empty()) {
    throw InputError(fmt::format("{}: there is no task on which every policy has {}", first.title, metric));
  }
  const ClusterSum total = total_of(clusters);
  RankAgreement found{.first = first.manifest(),
                      .second = second.manifest(),
                      .metric = metric,
                      .tasks = total.count,
                      .tau = bootstrap_tau(clusters)};
  const auto mean = [&](std::size_t at) { return total.sums[at] / static_cast<double>(total.count); };
  for (std::size_t at = 0; at < shared.size(); ++at) {
    const std::string& policy = shared[at][0]->row;
    found.policies.push_back({.policy = policy, .first = mean(at), .second = mean(shared.size() + at)});
    for (const EntryPair& rival : shared) {
      if (shared[at][0]->beats.contains(rival[0]->row) && rival[1]->beats.contains(policy)) {
        found.reversals.push_back({policy, rival[0]->row});
      }
    }
  }
  return found;
}

/// Names the suite, the metric, and the conditions that the axis leaves the same.
std::string setting_label(const RankAgreement& agreement, const std::string& axis) {
  const Settings& settings = agreement.first.settings;
  return fmt::format("{} {}, {}{}", agreement.first.suite_label(), agreement.metric,
                     axis == "patience" ? settings.ask : condition_label(settings),
                     settings.max_questions ? fmt::format(", at most {}", *settings.max_questions) : "");
}

/// Returns each agreement's setting, with whatever tells it from another that would read the same.
Strings distinct_settings(std::span<const RankAgreement> agreements, const std::string& axis) {
  Strings labels;
  std::vector<Fields> fields;
  for (const RankAgreement& agreement : agreements) {
    labels.push_back(setting_label(agreement, axis) + level_label(agreement.first, axis) +
                     level_label(agreement.second, axis));
    Fields& own = fields.emplace_back(named_settings(agreement.first.settings));
    for (const auto& [flag, value] : named_settings(agreement.second.settings)) {
      own[flag] += own[flag] == value ? "" : " against " + value;
    }
    std::erase_if(own, [](const auto& field) { return !shapes_environment(field.first); });
    own["tasks"] = std::to_string(agreement.tasks);
  }
  Strings settings = with_telling_fields(labels, fields);
  for (std::size_t at = 0; at < settings.size(); ++at) {
    settings[at].replace(0, labels[at].size(), setting_label(agreements[at], axis));
  }
  return settings;
}

}  // namespace

std::vector<RankAgreement> rank_agreements(const Board& board, const std::string& axis, const Warn& warn) {
  choose("axis for --across", axis, Strings{"user", "judge", "patience"});
  std::vector<const Column*> columns;
  std::ranges::transform(board.columns, std::back_inserter(columns),
                         [](const Column& column) { return &column; });
  // Within a suite, the default user, judge or patience comes first.
  std::ranges::stable_sort(columns, {}, [&](const Column* column) {
    const std::string level = level_label(column->manifest(), axis);
    return std::tuple(column->manifest().suite_label(), level != level_label(Manifest{}, axis), level);
  });
  std::vector<RankAgreement> agreements;
  for (std::size_t first = 0; first < columns.size(); ++first) {
    for (const Column* second : std::span(columns).subspan(first + 1)) {
      if (const auto shared = shared_entries(*columns[first], *second, axis, warn); shared.size() > 1) {
        agreements.push_back(agreement_of(*columns[first], *second, shared));
      }
    }
  }
  if (agreements.empty()) {
    throw InputError(fmt::format(
        "this needs at least two ranked policies, each run on the same tasks under two values of --{0}; "
        "`querist run` makes such a grid where --policy and --{0} are each given twice",
        axis));
  }
  return agreements;
}

Table agreement_table(std::span<const RankAgreement> agreements, const std::string& axis) {
  Table table{.rows = {{"setting", axis, "against", "policies", "tasks", "tau", "95% interval", "reversals"}},
              .has_numbers_from = 3};
  std::vector<const Manifest*> manifests;
  Strings reversals;
  const Strings settings = distinct_settings(agreements, axis);
  for (std::size_t at = 0; const RankAgreement& agreement : agreements) {
    const std::string& setting = settings[at++];
    const std::optional<TauEstimate>& tau = agreement.tau;
    const std::string first = level_label(agreement.first, axis);
    const std::string second = level_label(agreement.second, axis);
    table.rows.push_back(
        {setting, first, second, std::to_string(agreement.policies.size()), std::to_string(agreement.tasks),
         tau ? decimals(tau->value, 2) : "undefined",
         tau && tau->interval ? interval_text(tau->interval->front(), tau->interval->back(), 2) : "undefined",
         std::to_string(agreement.reversals.size())});
    manifests.insert(manifests.end(), {&agreement.first, &agreement.second});
    for (const auto& [better, worse] : agreement.reversals) {
      reversals.push_back(fmt::format("On {}: {} beats {} under {}, and loses to it under {}.", setting,
                                      better, worse, first, second));
    }
  }
  table.notes.emplace_back(
      "Kendall's tau-b is 1 where the policies have the same order, and -1 where they have the opposite one. "
      "Its interval allows for the choice of tasks alone, and reaches 1 unless some pair of policies swaps "
      "places by more than chance. A reversal is such a swap that is still significant after Holm's "
      "correction over all pairs.");
  std::ranges::move(reversals, std::back_inserter(table.notes));
  std::ranges::move(setting_notes(manifests), std::back_inserter(table.notes));
  return table;
}

std::string agreement_json(std::span<const RankAgreement> agreements, const std::string& axis) {
  JsonOutput json{{"format", 1}, {"across", axis}};
  for (const RankAgreement& agreement : agreements) {
    const std::optional<TauEstimate>& tau = agreement.tau;
    JsonOutput policies;
    for (const ScorePair& scores : agreement.policies) {
      policies.push_back({{"policy", scores.policy}, {"scores", {scores.first, scores.second}}});
    }
    JsonOutput sides;
    for (const Manifest* manifest : {&agreement.first, &agreement.second}) {
      sides.push_back(setting_json(*manifest));
      sides.back().update({{"ask", manifest->settings.ask},
                           {"patience", manifest->settings.patience.text()},
                           {"signature", manifest->signature}});
    }
    json["agreements"].push_back({{"suite", agreement.first.suite_label()},
                                  {"metric", agreement.metric},
                                  {"environments", sides},
                                  {"tasks", agreement.tasks},
                                  {"tau", tau ? JsonOutput(tau->value) : nullptr},
                                  {"ci", tau ? or_null(tau->interval) : nullptr},
                                  {"reversals", agreement.reversals},
                                  {"policies", policies}});
  }
  return pretty(json);
}

}  // namespace querist
