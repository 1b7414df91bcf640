#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "results/board/reported.hpp"
#include "results/compare/comparison.hpp"

// The leaderboard: a row for each policy and a column for each environment, with ranks that claim no more
// than the data shows. `querist leaderboard` builds one from stored runs, and board_output.hpp prints it.
//
//   const Board board = make_board(runs, {.columns = {"docci/open/patient:recovery"}});
//   const Entry& first = board.columns.front().entries.front();
namespace querist {

struct BoardOptions {
  /// The columns to show, in order, each as SUITE[/ASK[/PATIENCE]][:METRIC]. Empty means all.
  std::vector<std::string> columns;
  /// The labels of the rows to show, in order. Empty means all.
  std::vector<std::string> rows;
  /// New labels for rows, and new titles for columns.
  std::map<std::string, std::string> renames;
  /// The names of suites, metrics and conditions may be renamed too, since they are headings of their own.
  bool renames_headings = false;
  /// The metrics to estimate for each entry, beside its column's own and `questions`.
  std::vector<std::string> beside;
  /// The tag whose values are the rows, in place of the policies.
  std::string group_by;
  /// The tag that tells apart the training seeds of one row.
  std::string over;
};

struct Rank {
  /// The range of ranks that the data allows. `best` is 1 plus the number of significantly better entries,
  /// and `worst` is the number of ranked entries, this one included, that are not significantly worse.
  std::size_t best = 1;
  std::size_t worst = 1;
  /// Two entries share a letter exactly where they do not differ significantly.
  std::string groups;
};

/// One row's result in one column.
struct Entry {
  std::string row;
  Side side;
  /// Each wanted metric, over all the row's training seeds. The error of the column's own metric includes the
  /// spread between the seeds.
  std::map<std::string, Estimate> metrics;
  /// The cost of the policy's calls for a thousand episodes, where it is known.
  std::optional<double> cost;
  std::optional<Rank> rank;
  /// Why it has no rank: "incomplete", "privileged", "not measured", or "partial" where the policy did not
  /// report the metric in every episode.
  std::string unranked;
  /// Whether it is the column's leader, or does not differ significantly from that one.
  bool ties_with_leader = false;
  /// The rows that it is significantly better than.
  std::set<std::string> beats;
};

/// One metric in one environment, on one choice of tasks.
struct Column {
  std::string title;
  /// The title is the user's own.
  bool is_renamed = false;
  std::string metric;
  /// The asking mode and the patience, with whatever else tells it from a column of the same suite and
  /// metric.
  std::string condition;
  /// The ranked entries, from the best, and then the unranked ones.
  std::vector<Entry> entries;

  [[nodiscard]] const Manifest& manifest() const { return entries.front().side.manifest(); }
  /// Returns the row's entry in this column, or null if it has none.
  [[nodiscard]] const Entry* find(const std::string& row) const;
};

/// A board points into the runs that it was made from, so they must outlive it.
struct Board {
  std::vector<std::string> rows;
  std::vector<Column> columns;
  /// For each row, "self-reported" or "rerun". Empty without a board file.
  std::map<std::string, std::string> provenance;
  std::vector<Reported> reported;
};

Board make_board(std::span<const StoredRun> runs, const BoardOptions& options);

/// Sorts a column's entries and ranks those that may be ranked, by paired tests under Holm's correction.
void rank_entries(Column& column);

}  // namespace querist
