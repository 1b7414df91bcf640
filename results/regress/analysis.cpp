#include "results/regress/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/parallel.hpp"
#include "harness/io/files.hpp"
#include "harness/store/outputs.hpp"
#include "metrics/text/unicode.hpp"
#include "results/labels.hpp"
#include "results/regress/model_matrix.hpp"
#include "results/regress/released_runs.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

/// Two versions of one plugin or function have one SPEC, and so are one level of the column `policy`.
void warn_of_namesakes(std::span<const StoredRun* const> runs, const Warn& warn) {
  std::map<std::pair<std::string, std::string>, const StoredRun*> firsts;
  for (const StoredRun* own : runs) {
    const StoredRun& run = *own;
    const Spec& policy = run.manifest.settings.policy;
    const StoredRun* first = firsts.try_emplace({policy.text(), run.manifest.signature}, &run).first->second;
    if (policy.is_plugin() && first != &run &&
        first->manifest.tasks_fingerprint == run.manifest.tasks_fingerprint) {
      warn(
          fmt::format("{} and {} both have the policy {}, so they count as one; the columns label and run "
                      "tell them apart",
                      first->folder.string(), run.folder.string(), quote(policy.text())));
    }
  }
}

/// Runs under two users or judges are on two scales, so a formula that lacks that column mixes it into the
/// others.
void warn_of_mixed_roles(std::span<const StoredRun* const> runs, const std::set<std::string>& columns,
                         const Warn& warn) {
  for (const char* role : {"user", "judge", "answerer", "scorer"}) {
    std::set<std::string> specs;
    for (const StoredRun* run : runs) {
      specs.insert((run->manifest.settings.*find_role(role)->spec).without_address());
    }
    if (specs.size() > 1 && !columns.contains(role)) {
      warn(
          fmt::format("these runs differ in their {0}, and are pooled; add {0} to the formula, or choose one "
                      "with --where",
                      role));
    }
  }
}

Frame read_frame(const Catalogs& catalogs, const RegressRequest& request,
                 const std::set<std::string>& columns, const Warn& warn) {
  if (request.table) {
    return {*request.table, columns, request.filters, warn};
  }
  if (request.sources.size() == 1 && !fs::is_directory(request.sources.front())) {
    return {read_document(request.sources.front(), request.encoding), columns, request.filters, warn};
  }
  std::vector<StoredRun> runs;
  Strings ours;
  for (const std::string& source : request.sources) {
    std::vector<StoredRun> released =
        fs::is_directory(source) ? read_released_runs(source) : std::vector<StoredRun>{};
    if (released.empty()) {
      ours.push_back(source);
    }
    std::ranges::move(released, std::back_inserter(runs));
  }
  std::ranges::move(read_runs(ours), std::back_inserter(runs));
  Frame frame(catalogs, std::move(runs), request.data, columns, request.filters, warn);
  if (columns.contains("policy")) {
    warn_of_namesakes(frame.runs(), warn);
  }
  warn_of_mixed_roles(frame.runs(), columns, warn);
  return frame;
}

/// Fills in the default clusters too.
ErrorOptions error_options(const RegressRequest& request, Strings& clusters) {
  const Vcov usual = clusters.size() == 2 ? Vcov::kCr1 : Vcov::kCr2;
  const Vcov vcov = request.vcov.empty() ? usual : choose_enum<Vcov>("--vcov", request.vcov, kVcovNames);
  const bool is_clustered = vcov != Vcov::kHc1 && vcov != Vcov::kIid;
  if (is_clustered && clusters.empty() && fs::is_directory(request.sources.front())) {
    clusters = {"cluster"};
  }
  if (is_clustered == clusters.empty()) {
    throw InputError("give --cluster COLUMN, or else --vcov hc1 or iid for rows that are independent");
  }
  if (clusters.size() > 2 || (clusters.size() == 2 && vcov != Vcov::kCr0 && vcov != Vcov::kCr1)) {
    throw InputError("--cluster takes one column, or two under --vcov cr1 or cr0");
  }
  const bool counts_all = choose("--count-effects", request.count_effects, Strings{"nested", "full"}) == 1;
  if (counts_all && vcov != Vcov::kCr1) {
    throw InputError("--count-effects changes only the factor of --vcov cr1");
  }
  return {.vcov = vcov, .counts_all_effects = counts_all, .bootstraps = request.bootstrap};
}

std::vector<std::vector<double>> contrast_weights(const ModelMatrix& matrix, const Contrasts& contrasts) {
  const std::vector<std::vector<double>> means = matrix.cell_means(contrasts.cells);
  std::vector<std::vector<double>> weights;
  for (const Contrasts::Pair& pair : contrasts.pairs) {
    if (means[pair.cell] == means[pair.against]) {
      throw InputError(
          fmt::format("--contrast {}: no term of the formula tells these apart", quote(pair.name)));
    }
    std::ranges::transform(means[pair.cell], means[pair.against], std::back_inserter(weights.emplace_back()),
                           std::minus{});
  }
  return weights;
}

/// A mean for each combination of the columns' levels that occurs, in the order of the levels.
std::vector<AdjustedMean> adjusted_means(const Frame& frame, const ModelMatrix& matrix,
                                         const Regression& regression, const Strings& names) {
  constexpr std::size_t kMostMeans = 1000;
  std::vector<Levels> columns;
  Factor cells;
  for (const std::string& name : names) {
    const Factor& factor = columns.emplace_back(frame.levels(name)).factor;
    cells = columns.size() == 1 ? factor : crossed(cells, factor);
  }
  if (cells.levels > kMostMeans) {
    throw InputError(fmt::format("--means: the levels of {} make {} cells, and {} is the most",
                                 join(names, ", "), cells.levels, kMostMeans));
  }
  const std::vector<LinearEstimate> estimates = regression.means(matrix.grid_points(cells, names));
  std::map<std::vector<std::uint32_t>, AdjustedMean> by_codes;
  std::vector<std::uint32_t> codes(columns.size());
  for (std::size_t row = 0; row < frame.rows(); ++row) {
    std::ranges::transform(columns, codes.begin(),
                           [&](const Levels& column) { return column.factor.codes[row]; });
    if (AdjustedMean& mean = by_codes[codes]; mean.rows++ == 0) {
      std::ranges::transform(columns, std::back_inserter(mean.levels),
                             [&](const Levels& column) { return column.names[column.factor.codes[row]]; });
      mean.estimate = estimates[cells.codes[row]];
    }
  }
  std::vector<AdjustedMean> means;
  std::ranges::transform(by_codes, std::back_inserter(means), [](const auto& cell) { return cell.second; });
  return means;
}

/// The levels of --reference, for those columns that the formula has.
std::map<std::string, std::string> references_for(const Formula& formula, std::span<const Formula> all,
                                                  const Strings& given) {
  std::map<std::string, std::string> references;
  for (const std::string& reference : given) {
    const std::size_t equals = reference.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format("--reference takes COLUMN=LEVEL, not {}", quote(reference)));
    }
    const std::string column = reference.substr(0, equals);
    const auto has_column = [&](const Formula& one) {
      return std::ranges::any_of(one.terms,
                                 [&](const Term& term) { return std::ranges::count(term, column) > 0; });
    };
    // One that no formula has is kept, so that it is refused.
    if (has_column(formula) || std::ranges::none_of(all, has_column)) {
      references[column] = reference.substr(equals + 1);
    }
  }
  return references;
}

void check_contrasts(const Formula& formula, const RegressRequest& request) {
  if (!request.within.empty() && request.contrasts.empty()) {
    throw InputError("--within says where to make each --contrast, so give one");
  }
  for (const Term& effect : formula.effects) {
    if (std::ranges::find_first_of(request.contrasts, effect, {}, contrast_column) !=
        request.contrasts.end()) {
      throw InputError(
          fmt::format("--contrast cannot compare levels within {}, which is absorbed; move it before the |",
                      join(effect, ":")));
    }
  }
}

RegressionAnalysis fit(const Frame& frame, const ModelMatrix& matrix, const RegressRequest& request,
                       const Strings& clusters, const ErrorOptions& options) {
  Design design = matrix.design(clusters);
  design.has_means = !request.means.empty();
  RegressionAnalysis found{.rows = frame.rows(),
                           .vcov = std::string(kVcovNames.at(static_cast<std::size_t>(options.vcov))),
                           .names = design.names,
                           .references = matrix.references(),
                           .knots = matrix.knots()};
  std::ranges::for_each(design.clusters,
                        [&](const Factor& factor) { found.clusters[factor.name] = factor.levels; });
  std::ranges::for_each(design.effects,
                        [&](const Factor& factor) { found.effects[factor.name] = factor.levels; });
  const Regression regression(std::move(design), options);
  found.r_squared = regression.r_squared();
  std::vector<std::vector<double>> units(found.names.size(), std::vector<double>(found.names.size()));
  for (std::size_t at = 0; at < units.size(); ++at) {
    units[at][at] = 1;
  }
  found.coefficients = regression.estimate(units);
  if (!request.contrasts.empty()) {
    const Contrasts contrasts = plan_contrasts(frame, request.contrasts, request.within);
    found.pairs = contrasts.pairs;
    found.contrasts = regression.estimate(contrast_weights(matrix, contrasts));
    std::ranges::transform(found.contrasts, std::back_inserter(found.adjusted),
                           [](const LinearEstimate& each) { return each.inference.value_or(Inference{}).p; });
    found.adjusted = benjamini_hochberg(found.adjusted);
  }
  if (!request.means.empty()) {
    found.means = adjusted_means(frame, matrix, regression, request.means);
  }
  return found;
}

std::vector<RegressionAnalysis> analyse(const Catalogs& catalogs, const RegressRequest& request,
                                        const Warn& warn) {
  std::vector<Formula> formulas;
  std::ranges::transform(request.formulas, std::back_inserter(formulas), parse_formula);
  Strings clusters = request.clusters;
  const ErrorOptions options = error_options(request, clusters);
  std::set<std::string> columns;
  for (const Formula& formula : formulas) {
    check_contrasts(formula, request);
    columns.merge(formula.columns());
  }
  for (const Strings& names : {clusters, request.within, request.means}) {
    columns.insert(names.begin(), names.end());
  }
  std::ranges::transform(request.contrasts, std::inserter(columns, columns.end()), contrast_column);
  const Frame frame = read_frame(catalogs, request, columns, warn);
  std::vector<const Manifest*> manifests;
  std::ranges::transform(frame.runs(), std::back_inserter(manifests),
                         [](const StoredRun* run) { return &run->manifest; });
  std::vector<RegressionAnalysis> all;
  for (const Formula& formula : formulas) {
    const ModelMatrix matrix(frame, formula, references_for(formula, formulas, request.references));
    RegressionAnalysis& found = all.emplace_back(fit(frame, matrix, request, clusters, options));
    found.formula = request.formulas[all.size() - 1];
    found.outcome = formula.outcome;
    found.setting = setting_notes(manifests);
  }
  return all;
}

void warn_of_weak_errors(const RegressionAnalysis& found, const Warn& warn) {
  constexpr double kFewDegrees = 4;
  const auto check = [&](const std::string& name, const LinearEstimate& estimate) {
    if (!estimate.inference) {
      warn(
          fmt::format("the error of {} is undefined: it does not vary between clusters, or its two-way "
                      "variance is negative",
                      quote(name)));
    } else if (estimate.rests_on_one_cluster) {
      warn(fmt::format("{} rests mostly on one cluster, so its error is far too small", quote(name)));
    } else if (estimate.df < kFewDegrees) {
      warn(fmt::format("{} has {:.1f} degrees of freedom, too few to trust its p-value", quote(name),
                       estimate.df));
    }
  };
  for (std::size_t at = 0; at < found.names.size(); ++at) {
    check(found.names[at], found.coefficients[at]);
  }
  for (std::size_t at = 0; at < found.pairs.size(); ++at) {
    check(trim(found.pairs[at].name + " " + found.pairs[at].within), found.contrasts[at]);
  }
  for (const AdjustedMean& mean : found.means) {
    check("the mean at " + join(mean.levels, ", "), mean.estimate);
  }
}

}  // namespace

Paths files_of_sources(const Strings& sources) {
  Paths files = inputs_of_runs(sources);
  for (const std::string& source : sources) {
    files.emplace_back(source);
    // The results that Learning to Clarify released have no manifests.
    for (const char* name : {"episodes.jsonl", "judgments.jsonl"}) {
      std::ranges::transform(folders_with(source, name), std::back_inserter(files),
                             [&](const fs::path& folder) { return folder / name; });
    }
  }
  return files;
}

std::vector<RegressionAnalysis> regress(const Catalogs& catalogs, const RegressRequest& request,
                                        const Warn& warn) {
  std::vector<RegressionAnalysis> found;
  try {
    with_threads(request.threads, [&] { found = analyse(catalogs, request, warn); });
  } catch (const Unidentified& error) {
    throw InputError(fmt::format("{}: {}{}", join(request.sources, ", "), error.what(),
                                 contains(error.what(), "ns(")
                                     ? ". A spline needs more different values than it has degrees of "
                                       "freedom, in each level that it is crossed with; ns(x, 2) has fewer"
                                     : ""));
  }
  std::ranges::for_each(found, [&](const RegressionAnalysis& one) { warn_of_weak_errors(one, warn); });
  return found;
}

}  // namespace querist
