#include "results/compare/sides.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"
#include "results/compare/across.hpp"

namespace querist {
namespace {

/// Each way in which two environments differ, with what to do about it.
Strings differences(const Manifest& base, const Manifest& candidate, const Matching& matching) {
  Strings found;
  if (base.protocol != candidate.protocol) {
    found.push_back(
        fmt::format("the protocol is {} against {}, so run the candidate under the base's older protocol",
                    base.protocol, candidate.protocol));
  }
  auto ours = named_settings(base.settings);
  auto theirs = named_settings(candidate.settings);
  for (const auto& [flag, value] : ours) {
    if (shapes_environment(flag) && theirs.contains(flag) && value != theirs[flag]) {
      const Role* role = find_role(part_of_flag(flag));
      const bool is_scoring = (role != nullptr && role->only_scores) ||
                              matching.scoring_options.contains(flag.substr(flag.find(' ') + 1));
      found.push_back(fmt::format("{} is {} against {}, {}", flag, quote(value), quote(theirs[flag]),
                                  is_scoring ? "which `querist rescore` can change"
                                             : "so run one of them again with the other's value"));
    }
  }

  if (found.empty()) {
    found.emplace_back(base.data_fingerprint != candidate.data_fingerprint
                           ? "their data differs, so run both on the same --data; --tasks chooses within it"
                           : "a prompt or version of the user or judge differs; for the judge, `querist "
                             "rescore` both, and for the user, run one again");
  }
  return found;
}

std::string prompt_in(const std::string& identity) {
  const std::size_t start = identity.rfind(" prompt ");
  return start == std::string::npos ? "" : identity.substr(start);
}

const Side* with_signature(const std::vector<Side>& sides, const Side& wanted) {
  const auto found = std::ranges::find(sides, wanted.manifest().signature,
                                       [](const Side& side) { return side.manifest().signature; });
  return found == sides.end() ? nullptr : &*found;
}

/// Refuses a side that has no partner, naming what keeps it from the nearest one.
void report_unmatched(const std::vector<Side>& ours, const std::vector<Side>& theirs, bool ours_are_base,
                      const Matching& matching, const Warn& warn) {
  for (const Side& side : ours) {
    if (with_signature(theirs, side) != nullptr) {
      continue;
    }
    const auto distance = [&](const Side& other) {
      const bool is_free = with_signature(ours, other) == nullptr &&
                           other.manifest().suite_label() == side.manifest().suite_label();
      return std::pair(!is_free, differences(side.manifest(), other.manifest(), matching).size());
    };
    const Side& nearest = *std::ranges::min_element(theirs, {}, distance);
    if (!distance(nearest).first || (ours.size() == 1 && theirs.size() == 1)) {
      check_comparable(*(ours_are_base ? side : nearest).runs.front(),
                       *(ours_are_base ? nearest : side).runs.front(), matching);
    }
    const std::string lack =
        fmt::format("the {} has no run like {} ({}, {})", ours_are_base ? "candidate" : "base", side.folder(),
                    side.manifest().suite_label(), condition_label(side.manifest().settings));
    if (!matching.on_common) {
      throw InputError(lack + "; run it, or leave it out with --on-common");
    }
    warn(lack + ", so it is left out");
  }
}

void name_conditions(std::vector<Matchup>& matchups) {
  for (Matchup& matchup : matchups) {
    const Manifest& own = matchup.base.manifest();
    const auto alike = [&](bool in_condition) {
      return std::ranges::count_if(matchups, [&](const Matchup& some) {
        const Manifest& other = some.base.manifest();
        return other.suite_label() == own.suite_label() &&
               (!in_condition || condition_label(other.settings) == condition_label(own.settings));
      });
    };
    if (alike(false) > 1) {
      matchup.condition = alike(true) > 1 ? matchup.base.runs.front()->folder.filename().string()
                                          : condition_label(own.settings);
    }
  }
}

}  // namespace

std::size_t Side::count(Status status) const {
  std::size_t total = 0;
  for (const StoredRun* run : runs) {
    total += (status == Status::kMissing ? run->unplayed : 0) + run->episodes.count(status);
  }
  return total;
}

Failures Side::failures() const {
  Failures found{.policy_errors = count(Status::kPolicyError)};
  for (const StoredRun* run : runs) {
    found.episodes += run->episodes.size();
    found.truncated += static_cast<std::size_t>(
        std::ranges::count(run->episodes.rows(), true, &EpisodeTable::Row::is_truncated));
  }
  return found;
}

std::vector<Side> by_environment(std::span<const StoredRun> runs) {
  std::vector<Side> sides;
  std::map<std::string, std::size_t> places;
  for (const StoredRun& run : runs) {
    const std::size_t place = places.try_emplace(run.manifest.signature, sides.size()).first->second;
    sides.resize(places.size());
    sides[place].runs.push_back(&run);
  }
  return sides;
}

void check_seeds(const Side& side, const Matching& matching) {
  if (side.runs.size() == 1) {
    return;
  }
  if (matching.over.empty()) {
    throw InputError(
        fmt::format("{} and {} are two runs of one environment on one side; remove one or name the other, or "
                    "give --over TAG if they are training seeds",
                    side.folder(), side.runs[1]->folder.string()));
  }
  std::map<std::string, std::string> seen;
  for (const StoredRun* run : side.runs) {
    const auto seed = run->manifest.settings.tags.find(matching.over);
    if (seed == run->manifest.settings.tags.end()) {
      throw InputError(
          fmt::format("{} has no tag {}, which --over names", run->folder.string(), quote(matching.over)));
    }
    if (!seen.emplace(seed->second, run->folder.string()).second) {
      throw InputError(fmt::format("{} and {} have the same {}, {}", seen[seed->second], run->folder.string(),
                                   matching.over, quote(seed->second)));
    }
    check_comparable(*side.runs.front(), *run, matching);
  }
}

void check_comparable(const StoredRun& base, const StoredRun& candidate, const Matching& matching) {
  if (base.manifest.signature != candidate.manifest.signature) {
    const std::optional<std::string> axis = only_axis_between(base.manifest, candidate.manifest);
    throw InputError(fmt::format(
        "{} and {} ran in different environments: {}{}", base.folder.string(), candidate.folder.string(),
        join(differences(base.manifest, candidate.manifest, matching), "; "),
        axis ? fmt::format(". `querist compare --across {}` measures that very difference", *axis) : ""));
  }
  check_same_tasks(base, candidate, matching);
}

void check_same_tasks(const StoredRun& base, const StoredRun& candidate, const Matching& matching) {
  if (base.manifest.tasks_fingerprint != candidate.manifest.tasks_fingerprint && !matching.on_common) {
    throw InputError(
        fmt::format("{} and {} ran different tasks ({} and {}); --on-common compares those that they share",
                    base.folder.string(), candidate.folder.string(), base.manifest.task_count,
                    candidate.manifest.task_count));
  }
}

std::vector<Matchup> match(std::span<const StoredRun> base, std::span<const StoredRun> candidate,
                           const Matching& matching, const Warn& warn) {
  const std::vector<Side> before = by_environment(base);
  const std::vector<Side> after = by_environment(candidate);
  report_unmatched(before, after, true, matching, warn);
  report_unmatched(after, before, false, matching, warn);
  std::vector<Matchup> matchups;
  for (const Side& side : before) {
    if (const Side* other = with_signature(after, side)) {
      check_seeds(side, matching);
      check_seeds(*other, matching);
      check_comparable(*side.runs.front(), *other->runs.front(), matching);
      matchups.push_back({.base = side, .candidate = *other});
    }
  }
  if (matchups.empty()) {
    throw InputError("the base and the candidate have no suite and environment in common");
  }
  const auto has_seed = [&](const StoredRun& run) {
    return run.manifest.settings.tags.contains(matching.over);
  };
  if (!matching.over.empty() && std::ranges::none_of(base, has_seed) &&
      std::ranges::none_of(candidate, has_seed)) {
    throw InputError(fmt::format("no run has the tag {}, which --over names", quote(matching.over)));
  }
  name_conditions(matchups);
  return matchups;
}

std::vector<std::string> confounds(const Manifest& base, const Manifest& candidate) {
  Strings found;
  const std::string ours = prompt_in(base.policy_identity);
  const std::string theirs = prompt_in(candidate.policy_identity);
  const auto parser = [](const Manifest& manifest) {
    return manifest.settings.policy.is_model()
               ? manifest.policy_identity.substr(0, manifest.policy_identity.find(' '))
               : "";
  };
  if (ours != theirs) {
    found.emplace_back("prompt");
  }
  const bool reads_text = !ours.empty() || base.settings.policy.is_plugin();
  if (ours.empty() != theirs.empty() ||
      (reads_text && base.rules.strict_replies != candidate.rules.strict_replies) ||
      (!parser(base).empty() && !parser(candidate).empty() && parser(base) != parser(candidate))) {
    found.emplace_back("parser");
  }
  if (base.adapted != candidate.adapted) {
    found.emplace_back("requests, as their servers had them changed");
  }
  for (const auto& [key, value] : base.settings.options) {
    const auto other = candidate.settings.options.find(key);
    if (part_of_option(key) == "policy" && key != "policy.revision" &&
        other != candidate.settings.options.end() && other->second != value) {
      found.push_back(fmt::format("{} ({} against {})", key, value, other->second));
    }
  }
  return found;
}

}  // namespace querist
