#include "study/analysis/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/core/numbers.hpp"
#include "harness/io/json_output.hpp"
#include "metrics/stats/clustered.hpp"
#include "results/regress/output.hpp"

namespace querist::study {
namespace {

constexpr int kDecimals = 4;

std::array<const Family*, 4> families_of(const StudyAnalysis& analysis) {
  return {&analysis.total, &analysis.adjusted, &analysis.process, &analysis.matched};
}

/// The sentences that a table or a figure must not be seen without.
std::string caveats(const StudyData& data) {
  Strings sentences = data.gaps();
  std::ranges::for_each(sentences, [](std::string& gap) { gap.insert(0, "INCOMPLETE: "); });
  if (constexpr int kFewest = 10; data.count_participants().at("") < kFewest) {
    sentences.push_back(
        fmt::format("With under {} participants, intervals and p-values cannot be trusted.", kFewest));
  }
  if (data.record().is_rehearsal) {
    sentences.insert(sentences.begin(), "REHEARSAL: these participants are simulated users, not people.");
  }
  return join(sentences, " ");
}

std::string sample_text(const StudyData& data) {
  const std::map<std::string, int> counts = data.count_participants();
  std::map<std::string, std::pair<int, int>> rounds;
  for (const MeasuredRound& each : data.rounds()) {
    if (each.left_out.empty()) {
      ++rounds[each.round->place.arm].first;
      rounds[each.round->place.arm].second += static_cast<int>(each.round->status == Status::kPolicyError);
    }
  }
  Strings arms;
  for (const std::string& arm : data.record().arms) {
    const auto [all, failed] = rounds[arm];
    arms.push_back(
        fmt::format("{} of {}{}", all, arm, failed > 0 ? fmt::format(" ({} policy errors)", failed) : ""));
  }
  return fmt::format(
      "{} participants; rounds: {}. Left out: {} unfinished, {} too fast, {} screened out.{}", counts.at(""),
      join(arms, ", "), counts.at("unfinished"), counts.at("too_fast"), counts.at("screened_out"),
      data.record().scored_by.empty() ? "" : fmt::format(" Scored by {}.", data.record().scored_by));
}

/// The arm that a contrast compares with the first.
std::string arm_of(const Contrasts::Pair& pair) { return split_words(pair.name).at(1); }

std::string mean_text(const RegressionAnalysis& model, const std::string& arm) {
  const auto mean = std::ranges::find(model.means, Strings{arm}, &AdjustedMean::levels);
  return decimals(mean->estimate.value, kDecimals);
}

bool is_weak(const LinearEstimate& contrast) { return contrast.inference && contrast.rests_on_one_cluster; }

/// Each arm's plain mean, which is all there is to say of an outcome that has no model.
std::string plain_means(const StudyData& data, const std::string& outcome) {
  std::map<std::string, ClusterSum> arms;
  for (const MeasuredRound* each : data.rounds_with(outcome)) {
    arms[each->round->place.arm].add(std::array{each->values.at(outcome)});
  }
  Strings means;
  for (const auto& [arm, sum] : arms) {
    means.push_back(fmt::format("{} {}", arm, decimals(ratio(sum.sums.front(), sum.count), kDecimals)));
  }
  return means.empty() ? "" : fmt::format(" (means: {})", join(means, ", "));
}

/// A row for each contrast, of cells under the headings of `family_table`.
std::vector<Strings> contrast_rows(const Fit& fit, const std::string& base, bool is_at_each_count) {
  const RegressionAnalysis& model = *fit.model;
  std::vector<Strings> rows;
  for (std::size_t at = 0; at < model.pairs.size(); ++at) {
    const std::string arm = arm_of(model.pairs[at]);
    const LinearEstimate& contrast = model.contrasts[at];
    Strings row = is_at_each_count ? Strings{fit.outcome, arm, split(model.pairs[at].within, "=").back()}
                                   : Strings{fit.outcome, arm, mean_text(model, base), mean_text(model, arm)};
    row.push_back(decimals(contrast.value, kDecimals) + (is_weak(contrast) ? "†" : ""));
    if (const std::optional<Inference>& test = contrast.inference) {
      row.insert(row.end(), {interval_text(test->low, test->high, kDecimals), p_text(test->p),
                             p_text(model.adjusted[at])});
    } else {
      row.insert(row.end(), 3, "undefined");
    }
    row.push_back(std::to_string(model.rows));
    rows.push_back(std::move(row));
  }
  return rows;
}

Table family_table(const StudyData& data, const Family& family) {
  const std::string& base = data.record().arms.front();
  const bool is_at_each_count = family.name == "matched";
  Table table{.rows = {is_at_each_count ? Strings{"outcome", "arm", "questions"}
                                        : Strings{"outcome", "arm", "mean of " + base, "its mean"}}};
  table.rows.front().insert(table.rows.front().end(),
                            {"difference", "95% interval", "p", "p (BH)", "rounds"});
  // Outcomes are listed by their model, or by why they have none.
  std::map<std::string, Strings> notes;
  for (const Fit& fit : family.fits) {
    if (fit.model) {
      std::ranges::copy(contrast_rows(fit, base, is_at_each_count), std::back_inserter(table.rows));
      notes["Fitted as y" + fit.model->formula.substr(fit.outcome.size())].push_back(fit.outcome);
      if (std::ranges::any_of(fit.model->contrasts, is_weak)) {
        notes["† rests mostly on one participant, so its error is far too small"].push_back(fit.outcome);
      }
      if (std::ranges::any_of(fit.model->contrasts,
                              [](const LinearEstimate& each) { return !each.inference; })) {
        notes["An error is undefined where the participants are too few, or too alike, to show it"].push_back(
            fit.outcome);
      }
    } else {
      notes["Not compared, as " + fit.failure].push_back(fit.outcome + plain_means(data, fit.outcome));
    }
  }
  for (const auto& [note, outcomes] : notes) {
    table.notes.push_back(fmt::format("{}: {}.", note, join(outcomes, ", ")));
  }
  return table;
}

constexpr const char* kMethod =
    "Means are adjusted, with tasks weighted equally. Errors are CR1, clustered by participant. BH is "
    "Benjamini and Hochberg's adjustment within a table.";

PaperTable paper_table(const StudyData& data, const Family& family) {
  const Table table = family_table(data, family);
  PaperTable paper{.corner = table.rows.front().front(),
                   .blocks = {{}},
                   .caption = trim(fmt::format("{} {}. {} {} {}", caveats(data), family.title,
                                               sample_text(data), join(table.notes, " "), kMethod)),
                   .label = "tab:study-" + family.name};
  for (const std::string& heading : std::span(table.rows.front()).subspan(1)) {
    paper.headings.push_back({heading});
  }
  for (const Strings& row : std::span(table.rows).subspan(1)) {
    std::ranges::transform(row, std::back_inserter(paper.blocks.front().rows.emplace_back()),
                           [](const std::string& cell) { return PaperCell{.text = cell}; });
  }
  return paper;
}

PaperTable specifications_table(const StudyData& data, const std::vector<Fit>& fits) {
  std::vector<RegressionAnalysis> models;
  std::ranges::transform(fits, std::back_inserter(models), [](const Fit& fit) { return *fit.model; });
  PaperTable table = side_by_side(models, fits.front().request, kDecimals);
  table.caption = trim(fmt::format("{} {} {}", caveats(data), sample_text(data), table.caption));
  table.label = "tab:study-models-" + fits.front().outcome;
  return table;
}

Chart matched_chart(const StudyData& data, const Fit& fit) {
  const RegressionAnalysis& model = *fit.model;
  const Strings& arms = data.record().arms;
  Chart chart{.title = fmt::format("{}, less that of {}", fit.outcome, arms.front()),
              .subtitle = model.formula,
              .x_label = "questions answered",
              .y_label = "difference"};
  for (std::size_t look = 1; look < arms.size(); ++look) {
    Series series{.name = arms[look] + ", with a 95% interval", .look = look};
    for (std::size_t at = 0; at < model.pairs.size(); ++at) {
      if (const LinearEstimate& contrast = model.contrasts[at]; arm_of(model.pairs[at]) == arms[look]) {
        const Inference interval = contrast.inference.value_or(Inference{contrast.value, contrast.value});
        series.marks.push_back(
            {.x = {parse_number<double>(split(model.pairs[at].within, "=").back()).value()},
             .y = {contrast.value, interval.low, interval.high},
             .label = model.pairs[at].within,
             .is_hollow = !contrast.inference || contrast.rests_on_one_cluster});
      }
    }
    chart.series.insert(chart.series.end(), series.marks.empty() ? 0 : 1, series);
  }
  return chart;
}

std::vector<Plot> study_plots(const StudyData& data, const StudyAnalysis& analysis) {
  std::vector<Plot> plots;
  for (const Family* family : families_of(analysis)) {
    for (const Fit& fit : family->fits) {
      if (fit.model) {
        Chart chart = family == &analysis.matched ? matched_chart(data, fit)
                                                  : means_plots({&*fit.model, 1}, fit.request).front().chart;
        chart.title.insert(0, data.record().is_rehearsal ? "Rehearsal: " : "");
        chart.caption = trim(caveats(data) + " " + sample_text(data));
        plots.push_back({.name = fmt::format("{}-{}", family->name, fit.outcome), .chart = std::move(chart)});
      }
    }
  }
  return plots;
}

JsonOutput fit_json(const Fit& fit) {
  return fit.model ? JsonOutput::parse(regression_json({&*fit.model, 1}, fit.request))
                   : JsonOutput{{"failure", fit.failure}};
}

/// A figure that this analysis can no longer draw must not be left beside the new ones.
void remove_earlier_files(const std::filesystem::path& list) {
  if (std::filesystem::exists(list)) {
    read_document(list).for_each_line([&](std::string_view name, std::size_t /*line*/) {
      std::filesystem::remove(list.parent_path() / std::filesystem::path(name).filename());
    });
  }
}

}  // namespace

std::string analysis_text(const StudyData& data, const StudyAnalysis& analysis) {
  std::string text = trim(caveats(data) + "\n" + sample_text(data)) + "\n";
  for (const Family* family : {&analysis.total, &analysis.adjusted, &analysis.process}) {
    text += family->fits.empty() ? ""
                                 : fmt::format("\n{}\n{}", family->title, plain(family_table(data, *family)));
  }
  return fmt::format("{}\n{}\n", text, kMethod);
}

std::string analysis_json(const StudyData& data, const StudyAnalysis& analysis) {
  std::map<std::string, int> participants = data.count_participants();
  participants["included"] = participants.extract("").mapped();
  JsonOutput json{{"rehearsal", data.record().is_rehearsal},
                  {"arms", data.record().arms},
                  {"participants", participants},
                  {"gaps", data.gaps()}};
  for (const Family* family : families_of(analysis)) {
    json[family->name] = JsonOutput::object();
    for (const Fit& fit : family->fits) {
      json[family->name][fit.outcome] = fit_json(fit);
    }
  }
  json["models"] = JsonOutput::object();
  for (const std::vector<Fit>& fits : analysis.specifications) {
    std::ranges::for_each(fits,
                          [&](const Fit& fit) { json["models"][fit.outcome].push_back(fit_json(fit)); });
  }
  return pretty(json);
}

void write_analysis(const StudyData& data, const StudyAnalysis& analysis,
                    const std::filesystem::path& folder) {
  std::map<std::string, std::string> files{{"analysis.json", analysis_json(data, analysis)}};
  for (const Family* family : families_of(analysis)) {
    if (std::ranges::any_of(family->fits, [](const Fit& fit) { return fit.model.has_value(); })) {
      files[family->name + ".tex"] = latex(paper_table(data, *family));
    }
  }
  for (const std::vector<Fit>& fits : analysis.specifications) {
    if (!fits.empty()) {
      files[fmt::format("models-{}.tex", fits.front().outcome)] = latex(specifications_table(data, fits));
    }
  }
  for (const auto& [section, name, chart] : study_plots(data, analysis)) {
    files.insert(
        {{name + ".svg", svg(chart)}, {name + ".pdf", pdf(chart)}, {name + ".csv", chart_csv(chart)}});
  }
  const std::filesystem::path list = make_folder(folder) / ".analysis-files";
  remove_earlier_files(list);
  std::string names;
  std::ranges::for_each(files, [&](const auto& file) { names += file.first + "\n"; });
  write_atomically(list, names);
  for (const auto& [name, bytes] : files) {
    write_atomically(folder / std::filesystem::path(name).filename(), bytes);
  }
}

}  // namespace querist::study
