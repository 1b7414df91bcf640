#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/compare/gate.hpp"

// `querist compare --across`: one policy in two environments that differ in one thing, as in "does asking
// help?". The tasks, intents and seeds are the same, so the scores are paired as those of two policies are.
namespace querist {

constexpr std::array<std::string_view, 5> kAcrossAxes{"ask", "patience", "user", "judge", "answerer"};

/// The axis that alone sets two runs of one policy apart, if there is one.
std::optional<std::string> only_axis_between(const Manifest& base, const Manifest& candidate);

/// Says what keeps two sides from being one policy, with the same training seeds, at two levels of the axis.
std::vector<std::string> obstacles_across(const Side& base, const Side& candidate, const std::string& axis);

/// Pairs each candidate with the base that differs from it along the axis alone. Without candidates, each of
/// the `base` runs is paired with its like at the axis's plainest level, such as `--ask none`.
std::vector<Matchup> match_across(std::span<const StoredRun> base, std::span<const StoredRun> candidates,
                                  const std::string& axis, const Matching& matching, const Warn& warn);

/// Compares each matchup on each metric that both its sides have. No comparison has a margin, and none is
/// pooled. The result's verdict is a pass, unless episodes are missing.
Gate compare_across(std::span<const Matchup> matchups, const std::string& axis,
                    const std::vector<std::string>& metrics);

/// "better" or "worse" where the candidate's difference is significant, and else "unclear" or "incomplete".
std::string finding_of(const Comparison& comparison);

}  // namespace querist
