#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "harness/core/parallel.hpp"
#include "harness/store/outputs.hpp"
#include "metrics/text/unicode.hpp"
#include "results/labels.hpp"
#include "results/regress/model_matrix.hpp"
#include "results/regress/released_runs.hpp"
#include "results/table.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

struct Analysis {
  std::size_t rows = 0;
  double r_squared = 0;
  std::string vcov;
  std::map<std::string, std::size_t> clusters;
  std::map<std::string, std::size_t> effects;
  Strings names;
  std::vector<LinearEstimate> coefficients;
  std::vector<Contrasts::Pair> pairs;
  std::vector<LinearEstimate> contrasts;
  /// For each contrast.
  std::vector<double> adjusted;
  /// For runs, their splits, users and judges.
  Strings setting;
};

Frame read_frame(const RegressArguments& arguments, const std::set<std::string>& columns, Strings& setting,
                 const Warn& warn) {
  if (arguments.sources.size() == 1 && !fs::is_directory(arguments.sources.front())) {
    return {read_document(arguments.sources.front(), arguments.encoding), columns, arguments.filters, warn};
  }
  std::vector<StoredRun> runs;
  Strings ours;
  for (const std::string& source : arguments.sources) {
    std::vector<StoredRun> released =
        fs::is_directory(source) ? read_released_runs(source) : std::vector<StoredRun>{};
    if (released.empty()) {
      ours.push_back(source);
    }
    std::ranges::move(released, std::back_inserter(runs));
  }
  std::ranges::move(read_runs(ours), std::back_inserter(runs));
  std::vector<const Manifest*> manifests;
  std::ranges::transform(runs, std::back_inserter(manifests),
                         [](const StoredRun& run) { return &run.manifest; });
  setting = setting_notes(manifests);
  return {runs, columns, arguments.filters, warn};
}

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

/// Fills in the default clusters too.
ErrorOptions error_options(const RegressArguments& arguments, Strings& clusters) {
  const Vcov usual = clusters.size() == 2 ? Vcov::kCr1 : Vcov::kCr2;
  const Vcov vcov = arguments.vcov.empty() ? usual : choose_enum<Vcov>("--vcov", arguments.vcov, kVcovNames);
  const bool is_clustered = vcov != Vcov::kHc1 && vcov != Vcov::kIid;
  if (is_clustered && clusters.empty() && fs::is_directory(arguments.sources.front())) {
    clusters = {"cluster"};
  }
  if (is_clustered == clusters.empty()) {
    throw InputError("give --cluster COLUMN, or else --vcov hc1 or iid for rows that are independent");
  }
  if (clusters.size() > 2 || (clusters.size() == 2 && vcov != Vcov::kCr0 && vcov != Vcov::kCr1)) {
    throw InputError("--cluster takes one column, or two under --vcov cr1 or cr0");
  }
  const bool counts_all = choose("--count-effects", arguments.count_effects, Strings{"nested", "full"}) == 1;
  if (counts_all && vcov != Vcov::kCr1) {
    throw InputError("--count-effects changes only the factor of --vcov cr1");
  }
  return {.vcov = vcov, .counts_all_effects = counts_all, .bootstraps = arguments.bootstrap};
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

Analysis analyse(const RegressArguments& arguments, const Warn& warn) {
  const Formula formula = parse_formula(arguments.formula);
  Strings clusters = arguments.clusters;
  const ErrorOptions options = error_options(arguments, clusters);
  std::set<std::string> columns = formula.columns();
  columns.insert(clusters.begin(), clusters.end());
  std::ranges::transform(arguments.contrasts, std::inserter(columns, columns.end()), contrast_column);
  for (const Term& effect : formula.effects) {
    if (std::ranges::find_first_of(arguments.contrasts, effect, {}, contrast_column) !=
        arguments.contrasts.end()) {
      throw InputError(
          fmt::format("--contrast cannot compare levels within {}, which is absorbed; move it before the |",
                      join(effect, ":")));
    }
  }
  std::map<std::string, std::string> references;
  for (const std::string& reference : arguments.references) {
    const std::size_t equals = reference.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format("--reference takes COLUMN=LEVEL, not {}", quote(reference)));
    }
    references[reference.substr(0, equals)] = reference.substr(equals + 1);
  }
  Strings setting;
  const Frame frame = read_frame(arguments, columns, setting, warn);
  const ModelMatrix matrix(frame, formula, references);
  Design design = matrix.design(clusters);
  Analysis found{.rows = frame.rows(),
                 .vcov = std::string(kVcovNames.at(static_cast<std::size_t>(options.vcov))),
                 .names = design.names,
                 .setting = setting};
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
  if (!arguments.contrasts.empty()) {
    const Contrasts contrasts = plan_contrasts(frame, arguments.contrasts);
    found.pairs = contrasts.pairs;
    found.contrasts = regression.estimate(contrast_weights(matrix, contrasts));
    std::ranges::transform(found.contrasts, std::back_inserter(found.adjusted),
                           [](const LinearEstimate& each) { return each.inference.value_or(Inference{}).p; });
    found.adjusted = benjamini_hochberg(found.adjusted);
  }
  return found;
}

JsonOutput estimate_json(const LinearEstimate& estimate) {
  const std::optional<Inference>& test = estimate.inference;
  const auto defined = [&](const JsonOutput& value) { return test ? value : JsonOutput(); };
  const Inference inference = test.value_or(Inference{});
  return {{"estimate", estimate.value},
          {"se", defined(estimate.se)},
          {"df", defined(estimate.df)},
          {"p", defined(inference.p)},
          {"ci", std::isfinite(inference.high - inference.low) ? defined({inference.low, inference.high})
                                                               : nullptr}};
}

std::string analysis_json(const Analysis& found, const RegressArguments& arguments) {
  JsonOutput json{{"formula", arguments.formula},
                  {"vcov", found.vcov},
                  {"bootstrap", arguments.bootstrap},
                  {"n", found.rows},
                  {"clusters", found.clusters},
                  {"effects", found.effects},
                  {"r2", found.r_squared}};
  for (std::size_t at = 0; at < found.names.size(); ++at) {
    json["coefficients"][found.names[at]] = estimate_json(found.coefficients[at]);
  }
  for (std::size_t at = 0; at < found.pairs.size(); ++at) {
    JsonOutput row{{"contrast", found.pairs[at].name}, {"within", found.pairs[at].within}};
    row.update(estimate_json(found.contrasts[at]));
    row["p_adjusted"] = found.contrasts[at].inference ? JsonOutput(found.adjusted[at]) : nullptr;
    json["contrasts"].push_back(row);
  }
  return pretty(json);
}

Strings with_estimate(Strings row, const LinearEstimate& estimate, int digits) {
  row.push_back(decimals(estimate.value, digits));
  if (const std::optional<Inference>& test = estimate.inference) {
    // An error too small for the digits must not read as none.
    const bool vanishes = decimals(estimate.se, digits) == decimals(0, digits);
    row.insert(row.end(),
               {vanishes ? fmt::format("{:.1e}", estimate.se) : decimals(estimate.se, digits),
                interval_text(test->low, test->high, digits), decimals(estimate.df, 1), p_text(test->p)});
  } else {
    row.insert(row.end(), 4, "undefined");
  }
  return row;
}

std::string analysis_tables(const Analysis& found, const RegressArguments& arguments,
                            std::string (*format)(const Table&)) {
  const auto listed = [](const std::map<std::string, std::size_t>& factors, std::string_view lead) {
    Strings names;
    for (const auto& [name, levels] : factors) {
      names.push_back(fmt::format("{} ({})", name, levels));
    }
    return names.empty() ? "" : fmt::format("{}{}", lead, join(names, " and "));
  };
  Table terms{
      .rows = {{"term", "estimate", "se", "95% interval", "df", "p"}},
      .notes = {fmt::format("{}; {} rows, R2 {}{}. Errors: {}{}{}{}.", arguments.formula, found.rows,
                            decimals(found.r_squared, 3), listed(found.effects, ", absorbing "), found.vcov,
                            listed(found.clusters, ", clustered by "),
                            arguments.count_effects == "full" ? ", counting every effect" : "",
                            arguments.bootstrap ? "; intervals and p by the wild cluster bootstrap" : "")}};
  terms.notes.insert(terms.notes.end(), found.setting.begin(), found.setting.end());
  for (std::size_t at = 0; at < found.names.size(); ++at) {
    terms.rows.push_back(with_estimate({found.names[at]}, found.coefficients[at], arguments.digits));
  }
  Table contrasts{.rows = {{"contrast", "within", "estimate", "se", "95% interval", "df", "p", "p (BH)"}}};
  for (std::size_t at = 0; at < found.pairs.size(); ++at) {
    contrasts.rows.push_back(
        with_estimate({found.pairs[at].name, found.pairs[at].within}, found.contrasts[at], arguments.digits));
    contrasts.rows.back().push_back(found.contrasts[at].inference ? p_text(found.adjusted[at]) : "undefined");
  }
  return format(terms) + (found.pairs.empty() ? "" : "\n" + format(contrasts));
}

void warn_of_weak_errors(const Analysis& found, const Warn& warn) {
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
}

}  // namespace

Exit regress_command(const RegressArguments& arguments) {
  const auto format = std::array{plain, markdown, latex}.at(
      choose("format", arguments.format, Strings{"text", "markdown", "latex"}));
  const Warn warn = make_warner();
  Analysis found;
  try {
    with_threads(arguments.threads, [&] { found = analyse(arguments, warn); });
  } catch (const Unidentified& error) {
    throw InputError(fmt::format("{}: {}", join(arguments.sources, ", "), error.what()));
  }
  check_outputs({arguments.out}, files_of_sources(arguments.sources));
  warn_of_weak_errors(found, warn);
  write_out(arguments.out,
            arguments.json ? analysis_json(found, arguments) : analysis_tables(found, arguments, format));
  return Exit::kDone;
}

}  // namespace querist
