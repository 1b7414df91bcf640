#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "results/regress/analysis.hpp"
#include "results/table.hpp"

namespace querist {
namespace {

struct RegressArguments : RegressRequest {
  std::string format = "text";
  int digits = 4;
  std::string out;
  bool json = false;
};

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

std::string analysis_json(const RegressionAnalysis& found, const RegressArguments& arguments) {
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

std::string analysis_tables(const RegressionAnalysis& found, const RegressArguments& arguments,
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

Exit regress_command(const RegressArguments& arguments) {
  const auto format = std::array{plain, markdown, latex}.at(
      choose("format", arguments.format, Strings{"text", "markdown", "latex"}));
  const RegressionAnalysis found = regress(arguments, make_warner());
  check_outputs({arguments.out}, files_of_sources(arguments.sources));
  write_out(arguments.out,
            arguments.json ? analysis_json(found, arguments) : analysis_tables(found, arguments, format));
  return Exit::kDone;
}

}  // namespace

void add_regress(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent,
                  {"regress", "Least squares with fixed effects and clustered errors",
                   "querist regress runs --formula 'recovery ~ policy' --contrast policy"},
                  regress_command, status);
  app.add_option("sources", arguments.sources, "A CSV table, or runs")->required();
  app.add_option("--formula", arguments.formula, "As in 'y ~ x + a*b + factor(c) | effect'")->required();
  add_repeatable(app, "--cluster", arguments.clusters, "One column, or two (default for runs: cluster)")
      ->delimiter(',');
  app.add_option("--vcov", arguments.vcov,
                 "cr2 (default), cr0, cr1 (two-way default) or cr3; unclustered, hc1 or iid");
  app.add_option("--count-effects", arguments.count_effects,
                 "For cr1: nested (default) counts effects within clusters once; full counts each level");
  app.add_flag("--bootstrap", arguments.bootstrap,
               "Takes intervals and p-values from the wild cluster bootstrap");
  add_repeatable(app, "--where", arguments.filters, "Keeps the rows that pass, as in 'ask != none'");
  add_repeatable(app, "--reference", arguments.references,
                 "COLUMN=LEVEL: the level that the others are measured from");
  add_repeatable(app, "--contrast", arguments.contrasts,
                 "COLUMN, COLUMN=LEVEL or 'COLUMN=LEVEL vs LEVEL'; adjusted together by Benjamini-Hochberg");
  app.add_option("--format", arguments.format, "text (default), markdown or latex");
  app.add_option("--digits", arguments.digits, "Default: 4")->check(CLI::Range(0, 12));
  app.add_option("--out", arguments.out, "The file to write (default: standard output)");
}

}  // namespace querist
