#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "harness/store/outputs.hpp"
#include "metrics/text/unicode.hpp"
#include "results/regress/model_matrix.hpp"

// Fits a formula to runs or to a table, as `querist regress` does.
namespace querist {

/// The fields are the flags of `querist regress`.
struct RegressRequest {
  /// One CSV table, or runs.
  Strings sources;
  /// A table in memory, which stands in for the one source. No flag sets it.
  std::shared_ptr<const Document> table;
  std::string encoding;
  /// Where the runs' data is now.
  std::string data;
  /// Each is fitted to the same rows.
  Strings formulas;
  Strings clusters;
  std::string vcov;
  std::string count_effects = "nested";
  bool bootstrap = false;
  Strings filters;
  Strings references;
  Strings contrasts;
  /// The columns at each of whose levels the contrasts are made.
  Strings within;
  /// The columns whose levels get adjusted means.
  Strings means;
  int threads = 0;
};

struct AdjustedMean {
  /// Its level in each column of --means.
  Strings levels;
  std::size_t rows = 0;
  LinearEstimate estimate;
};

struct RegressionAnalysis {
  std::string formula;
  std::string outcome;
  std::size_t rows = 0;
  double r_squared = 0;
  std::string vcov;
  std::map<std::string, std::size_t> clusters;
  std::map<std::string, std::size_t> effects;
  Strings names;
  /// The levels that the others are measured from.
  Strings references;
  std::vector<LinearEstimate> coefficients;
  std::vector<Contrasts::Pair> pairs;
  std::vector<LinearEstimate> contrasts;
  /// Each contrast's p-value, adjusted by Benjamini and Hochberg's method.
  std::vector<double> adjusted;
  std::vector<AdjustedMean> means;
  /// Each spline's knots, by its column.
  std::map<std::string, std::vector<double>> knots;
  /// For runs, their splits, users and judges.
  Strings setting;
};

/// Returns an analysis for each formula. Warns of each error that cannot be trusted.
std::vector<RegressionAnalysis> regress(const Catalogs& catalogs, const RegressRequest& request,
                                        const Warn& warn);

/// The files that those sources stand for, which no output may replace.
Paths files_of_sources(const Strings& sources);

}  // namespace querist
