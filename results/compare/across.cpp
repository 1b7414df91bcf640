#include "results/compare/across.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// Whether a part of the environment may differ along the axis.
bool lies_on_axis(std::string_view part, std::string_view axis, const Settings& base,
                  const Settings& candidate) {
  // A run that asks nothing has no patience or cap of its own, and never meets its user.
  const bool is_silent = base.ask == "none" || candidate.ask == "none";
  return part == axis || (axis == "ask" && is_silent && is_one_of(part, "patience user max-questions"));
}

std::map<std::string, std::string> policy_settings(const Settings& settings) {
  std::map<std::string, std::string> fields = named_settings(settings);
  std::erase_if(fields, [](const auto& field) { return part_of_flag(field.first) != "policy"; });
  return fields;
}

/// Each way in which two runs differ, other than along the axis.
Strings other_differences(const Manifest& base, const Manifest& candidate, std::string_view axis) {
  Strings found;
  const auto is_free = [&](std::string_view part) {
    return lies_on_axis(part, axis, base.settings, candidate.settings);
  };
  auto ours = named_settings(base.settings);
  auto theirs = named_settings(candidate.settings);
  for (const auto& [flag, value] : ours) {
    if (shapes_environment(flag) && !is_free(part_of_flag(flag)) && theirs.contains(flag) &&
        value != theirs[flag]) {
      found.push_back(fmt::format("{} is {} against {}", flag, quote(value), quote(theirs[flag])));
    }
  }
  if (base.protocol != candidate.protocol || base.data_fingerprint != candidate.data_fingerprint) {
    found.emplace_back("their protocols or data differ");
  }
  if (base.policy_identity != candidate.policy_identity ||
      policy_settings(base.settings) != policy_settings(candidate.settings)) {
    found.emplace_back("their policies differ");
  }
  for (const Role& role : kRoles) {
    const std::string name(role.name);
    // A run that recorded no hash of its roles has at least the paths of their prompts.
    const bool has_hashes = !base.roles.empty() && !candidate.roles.empty();
    const auto version = [&](const Manifest& run) {
      const auto& fields = has_hashes ? run.roles : run.operation;
      const auto own = fields.find(has_hashes ? name : name + ".prompt");
      return own == fields.end() ? "" : own->second;
    };
    if (found.empty() && shapes_environment("--" + name) && !is_free(name) &&
        version(base) != version(candidate)) {
      found.push_back(fmt::format("the {}'s prompt or version differs", name));
    }
  }
  if (base.rules.strict_replies != candidate.rules.strict_replies ||
      base.rules.user_reads_context != candidate.rules.user_reads_context) {
    found.emplace_back("one was run by an older Querist, under other rules");
  }
  return found;
}

std::string level_of(const Settings& settings, const std::string& axis) {
  if (axis == "ask") {
    return settings.ask;
  }
  const Spec& spec = settings.*find_role(axis)->spec;
  return spec.empty() ? "none" : spec.without_address();
}

/// The runs of each policy in each environment. Without a tag of training seeds, each run stands alone.
std::vector<Side> by_policy(std::span<const StoredRun> runs, const Matching& matching) {
  std::vector<Side> sides;
  std::map<Strings, std::size_t> places;
  for (const StoredRun& run : runs) {
    const Settings& settings = run.manifest.settings;
    const bool is_seed = settings.tags.contains(matching.over);
    const std::size_t place =
        places
            .try_emplace({run.manifest.signature, is_seed ? settings.name : run.folder.string()},
                         sides.size())
            .first->second;
    sides.resize(places.size());
    sides[place].runs.push_back(&run);
  }
  for (Side& side : sides) {
    check_seeds(side, matching);
    std::ranges::sort(side.runs, {}, [&](const StoredRun* run) {
      const auto& tags = run->manifest.settings.tags;
      return tags.contains(matching.over) ? tags.at(matching.over) : "";
    });
  }
  return sides;
}

/// Names the policy, the two levels and any condition that the axis leaves open.
std::string condition_across(const Side& base, const Side& candidate, const std::string& axis) {
  const Settings& before = base.manifest().settings;
  const Settings& after = candidate.manifest().settings;
  const std::string from = level_of(before, axis);
  const std::string to = level_of(after, axis);
  const Settings& asking = after.ask == "none" ? before : after;
  std::string held = condition_label(after);
  if (axis == "ask" || axis == "patience") {
    held = axis == "patience" ? after.ask : asking.patience.text();
  }
  held += asking.max_questions ? fmt::format(", at most {}", *asking.max_questions) : "";
  return fmt::format("{}, {}: {} to {}", policy_label(after), held, from == to ? base.folder() : from,
                     from == to ? candidate.folder() : to);
}

/// Adds the candidate's folder where two rows would read alike, as for one policy under two sets of options.
void add_folders_to_namesakes(std::vector<Matchup>& matchups) {
  const auto name_of = [](const Matchup& matchup) {
    return std::pair(matchup.base.manifest().suite_label(), matchup.condition);
  };
  std::map<std::pair<std::string, std::string>, int> counts;
  std::ranges::for_each(matchups, [&](const Matchup& matchup) { ++counts[name_of(matchup)]; });
  for (Matchup& matchup : matchups) {
    matchup.condition += counts[name_of(matchup)] > 1 ? ", " + matchup.candidate.folder() : "";
  }
}

/// The level that the others are set against: the plainest where some side has it, and else the first by
/// name.
std::string base_level(std::span<const Side> sides, const std::string& axis) {
  std::set<std::string> levels;
  std::ranges::for_each(sides,
                        [&](const Side& side) { levels.insert(level_of(side.manifest().settings, axis)); });
  if (levels.size() < 2) {
    throw InputError(fmt::format(
        "--across {0} with one folder needs runs that differ in --{0}; or name a base and a candidate",
        axis));
  }
  const std::string plainest = axis == "ask" ? "none" : level_of(Settings{}, axis);
  return levels.contains(plainest) ? plainest : *levels.begin();
}

std::vector<Comparison> comparisons_on(std::span<const Matchup> matchups, const std::string& wanted,
                                       Strings& warnings) {
  std::vector<Comparison> found;
  std::set<std::string> known;
  for (const Matchup& matchup : matchups) {
    const std::string& metric = wanted == kHeadline ? matchup.base.manifest().headline : wanted;
    std::set<std::string> ours = metrics_of(matchup.base);
    std::set<std::string> theirs = metrics_of(matchup.candidate);
    if (wanted == kHeadline || (ours.contains(metric) && theirs.contains(metric))) {
      found.push_back(compare(matchup, metric));
    } else {
      warnings.push_back(fmt::format("{} and {} do not both have {}", matchup.base.folder(),
                                     matchup.candidate.folder(), metric));
    }
    known.merge(ours);
    known.merge(theirs);
  }
  if (found.empty()) {
    choose("metric", wanted, Strings(known.begin(), known.end()));
    throw InputError(warnings.back());
  }
  return found;
}

}  // namespace

std::optional<std::string> only_axis_between(const Manifest& base, const Manifest& candidate) {
  const auto* found = std::ranges::find_if(kAcrossAxes, [&](std::string_view axis) {
    return level_of(base.settings, std::string(axis)) != level_of(candidate.settings, std::string(axis)) &&
           other_differences(base, candidate, axis).empty();
  });
  return found == kAcrossAxes.end() ? std::nullopt : std::optional<std::string>(*found);
}

Strings obstacles_across(const Side& base, const Side& candidate, const std::string& axis) {
  if (base.runs.size() != candidate.runs.size()) {
    return {"they have different numbers of training seeds"};
  }
  Strings found;
  for (std::size_t at = 0; found.empty() && at < base.runs.size(); ++at) {
    found = other_differences(base.runs[at]->manifest, candidate.runs[at]->manifest, axis);
  }
  if (base.manifest().signature == candidate.manifest().signature) {
    found.push_back(fmt::format("they have the same {}", axis == "ask" ? "asking mode" : axis));
  }
  return found;
}

std::vector<Matchup> match_across(std::span<const StoredRun> base, std::span<const StoredRun> candidates,
                                  const std::string& axis, const Matching& matching, const Warn& warn) {
  choose("axis for --across", axis, kAcrossAxes);
  std::vector<Side> before = by_policy(base, matching);
  std::vector<Side> after = by_policy(candidates, matching);
  if (candidates.empty()) {
    const std::string plainest = base_level(before, axis);
    const auto others = std::ranges::stable_partition(
        before, [&](const Side& side) { return level_of(side.manifest().settings, axis) == plainest; });
    after.assign(others.begin(), others.end());
    before.erase(others.begin(), others.end());
  }
  std::vector<Matchup> matchups;
  Strings unmatched;
  for (const Side& side : after) {
    const std::size_t earlier = matchups.size();
    for (const Side& other : before) {
      if (obstacles_across(other, side, axis).empty()) {
        check_same_tasks(*other.runs.front(), *side.runs.front(), matching);
        matchups.push_back({.base = other,
                            .candidate = side,
                            .condition = condition_across(other, side, axis),
                            .is_across = true});
      }
    }
    if (matchups.size() == earlier) {
      const Side& nearest = *std::ranges::min_element(
          before, {}, [&](const Side& other) { return obstacles_across(other, side, axis).size(); });
      unmatched.push_back(fmt::format("--across {} cannot set {} against {}: {}", axis, side.folder(),
                                      nearest.folder(), join(obstacles_across(nearest, side, axis), "; ")));
    }
  }
  if (matchups.empty()) {
    throw InputError(unmatched.front());
  }
  std::ranges::for_each(unmatched, [&](const std::string& why) { warn(why + ". It is left out"); });
  add_folders_to_namesakes(matchups);
  return matchups;
}

Gate compare_across(std::span<const Matchup> matchups, const std::string& axis, const Strings& metrics) {
  Gate gate{.across = axis};
  for (const std::string& metric : metrics.empty() ? Strings{kHeadline} : metrics) {
    std::ranges::move(comparisons_on(matchups, metric, gate.warnings), std::back_inserter(gate.comparisons));
  }
  adjust_p_values(gate.comparisons);
  for (Comparison& comparison : gate.comparisons) {
    comparison.verdict = comparison.missing > 0 ? Verdict::kIncomplete : Verdict::kPass;
    gate.verdict = std::max(gate.verdict, comparison.verdict);
    if (comparison.unpaired > 0) {
      gate.warnings.push_back(
          fmt::format("{} {}: {} tasks have this metric on one side only, and are left out",
                      comparison.label(), comparison.metric, comparison.unpaired));
    }
  }
  for (const Matchup& matchup : matchups) {
    gate.candidates.push_back(matchup.candidate.manifest());
  }
  return gate;
}

std::string finding_of(const Comparison& comparison) {
  if (comparison.missing > 0) {
    return "incomplete";
  }
  if (!comparison.difference || comparison.p_adjusted >= kAlpha) {
    return "unclear";
  }
  return comparison.gain() > 0 ? "better" : "worse";
}

}  // namespace querist
