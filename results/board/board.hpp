#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/board/reported.hpp"
#include "results/compare/comparison.hpp"

// Policies by environments, with ranks that claim no more than the data shows.
namespace querist {

struct BoardOptions {
  /// Each is SUITE[/ASK[/PATIENCE]][:METRIC]. They choose and order the columns; none means all.
  std::vector<std::string> columns;
  /// Labels, which choose and order the rows likewise.
  std::vector<std::string> rows;
  /// New labels for rows, and new titles for columns.
  std::map<std::string, std::string> renames;
  /// The tag whose values are the rows, in place of the policies.
  std::string group_by;
  /// The tag that tells apart the training seeds of one row.
  std::string over;
};

struct Rank {
  /// One more than the number that are significantly better, and the number that are not significantly worse.
  std::size_t best = 1;
  std::size_t worst = 1;
  /// Two entries share a letter exactly where they do not differ significantly.
  std::string groups;
};

/// One row's result in one column.
struct Entry {
  std::string row;
  Side side;
  /// Over all its seeds. The column's own metric has their spread in its error.
  std::map<std::string, Estimate> metrics;
  /// The policy's, for a thousand episodes.
  std::optional<double> cost;
  std::optional<Rank> rank;
  /// Why it has no rank: "incomplete", "privileged" or "not measured".
  std::string unranked;
  /// With the column's leader as the base.
  std::optional<Comparison> against_leader;
};

/// One metric in one environment, on one choice of tasks.
struct Column {
  std::string title;
  std::string metric;
  /// The ranked ones first, from the best.
  std::vector<Entry> entries;

  [[nodiscard]] const Manifest& manifest() const { return entries.front().side.manifest(); }
  /// Null where the row has none here.
  [[nodiscard]] const Entry* find(const std::string& row) const;
};

/// The runs must outlive it.
struct Board {
  std::vector<std::string> rows;
  std::vector<Column> columns;
  /// By row, "self-reported" or "rerun". Empty without a board file.
  std::map<std::string, std::string> provenance;
  std::vector<Reported> reported;
};

Board make_board(std::span<const StoredRun> runs, const BoardOptions& options);

/// Sorts a column's entries and ranks those that may be ranked, by paired tests under Holm's correction.
void rank_entries(Column& column);

}  // namespace querist
