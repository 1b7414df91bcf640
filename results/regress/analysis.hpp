#pragma once

#include <map>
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
  std::string encoding;
  std::string formula;
  Strings clusters;
  std::string vcov;
  std::string count_effects = "nested";
  bool bootstrap = false;
  Strings filters;
  Strings references;
  Strings contrasts;
  int threads = 0;
};

struct RegressionAnalysis {
  std::size_t rows = 0;
  double r_squared = 0;
  std::string vcov;
  std::map<std::string, std::size_t> clusters;
  std::map<std::string, std::size_t> effects;
  Strings names;
  std::vector<LinearEstimate> coefficients;
  std::vector<Contrasts::Pair> pairs;
  std::vector<LinearEstimate> contrasts;
  /// Each contrast's p-value, adjusted by Benjamini and Hochberg's method.
  std::vector<double> adjusted;
  /// For runs, their splits, users and judges.
  Strings setting;
};

/// Warns of each error that cannot be trusted.
RegressionAnalysis regress(const RegressRequest& request, const Warn& warn);

/// The files that those sources stand for, which no output may replace.
Paths files_of_sources(const Strings& sources);

}  // namespace querist
