#include "study/analysis/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/io/csv.hpp"
#include "metrics/stats/inference.hpp"

namespace querist::study {
namespace {

constexpr const char* kTableName = "the rounds";

/// The rounds that count and have this outcome. Tasks are numbered, since their ids may read as anything.
std::shared_ptr<const Document> table_of(const StudyData& data, const std::string& outcome) {
  const bool is_count = outcome == "questions";
  Document table{
      .name = kTableName,
      .text = csv_line(Strings{"participant", "arm", "task", is_count ? "unused" : "questions", outcome})};
  std::map<std::string, std::size_t> tasks;
  for (const MeasuredRound* each : data.rounds_with(outcome)) {
    const Place& place = each->round->place;
    const std::size_t task = tasks.try_emplace(place.task, tasks.size()).first->second;
    table.text += csv_line(Strings{each->session->participant, place.arm, std::to_string(task),
                                   fmt::to_string(each->values.at("questions")),
                                   fmt::to_string(each->values.at(outcome))});
  }
  return std::make_shared<const Document>(std::move(table));
}

/// Why the arms cannot be compared on an outcome at all, or nothing.
std::string lack_of(const StudyData& data, const std::string& outcome) {
  std::set<std::string> arms;
  for (const MeasuredRound* each : data.rounds_with(outcome)) {
    arms.insert(each->round->place.arm);
  }
  if (arms.empty()) {
    return "it was not measured";
  }
  return arms.size() > 1 && arms.contains(data.record().arms.front())
             ? ""
             : "the first arm, or every other, lacks it";
}

class Fitter {
 public:
  explicit Fitter(const StudyData& data) : data_(&data) {}

  /// Fits `outcome ~ terms`, and compares each arm with the first.
  [[nodiscard]] Fit fit(const std::string& outcome, const std::string& terms,
                        RegressRequest request = {}) const {
    const std::string base = "arm=" + data_->record().arms.front();
    request.sources = {kTableName};
    request.table = table_of(*data_, outcome);
    request.formulas = {fmt::format("{} ~ {}", outcome, terms)};
    request.clusters = {"participant"};
    request.vcov = "cr1";
    request.count_effects = "full";
    request.references = request.contrasts = {base};
    Fit found{.outcome = outcome, .request = request, .failure = lack_of(*data_, outcome)};
    if (!found.failure.empty()) {
      return found;
    }
    try {
      found.model = regress({}, request, [](const std::string&) {}).front();
    } catch (const InputError& error) {
      const std::string message = replace_all(error.what(), std::string(kTableName) + ": ", "");
      found.failure = message.substr(0, message.find("; drop a term"));
    }
    return found;
  }

  [[nodiscard]] Fit with_means(const std::string& outcome, const std::string& terms) const {
    return fit(outcome, terms, {.means = {"arm"}});
  }

  /// The paper's model. Where the arm and the task fix the number of questions, that cannot be held equal,
  /// and is left out; the tables say so.
  [[nodiscard]] Fit at_equal_questions(const std::string& outcome) const {
    if (outcome != "questions") {
      Fit found = with_means(outcome, "arm + questions | task");
      if (!found.failure.starts_with("questions ")) {
        return found;
      }
    }
    return with_means(outcome, "arm | task");
  }

  /// The paper's spline, or a stiffer curve where an arm has too few different numbers of questions for it.
  [[nodiscard]] Fit at_each_count(const std::string& outcome) const {
    Fit found;
    for (const char* curve : {"ns(questions)", "ns(questions, 2)", "questions"}) {
      if (!found.model) {
        found = fit(outcome, fmt::format("arm * {} | task", curve), {.within = {"questions"}});
      }
    }
    return found;
  }

 private:
  const StudyData* data_;
};

/// A contrast whose error is undefined is no test, so it is not counted.
void adjust_together(Family& family) {
  std::vector<double> p_values;
  std::vector<double*> places;
  for (Fit& fit : family.fits) {
    for (std::size_t at = 0; fit.model && at < fit.model->contrasts.size(); ++at) {
      if (const std::optional<Inference>& test = fit.model->contrasts[at].inference) {
        p_values.push_back(test->p);
        places.push_back(&fit.model->adjusted[at]);
      }
    }
  }
  for (std::size_t at = 0; const double adjusted : benjamini_hochberg(p_values)) {
    *places[at++] = adjusted;
  }
}

Strings quality_outcomes(const StudyData& data) {
  Strings outcomes(data.record().headline.empty() ? 0 : 1, data.record().headline);
  std::ranges::copy_if(data.score_names(), std::back_inserter(outcomes), [](const std::string& name) {
    return name.starts_with("similarity_gain") || name == "information_gain";
  });
  return outcomes;
}

void check_can_be_analysed(const StudyData& data) {
  if (data.record().arms.size() < 2) {
    throw InputError(
        "the study has one arm, so there is nothing to compare; `querist study export` gives its rounds");
  }
  std::map<std::string, int> counts = data.count_participants();
  if (counts[""] < 2) {
    throw InputError(fmt::format(
        "an analysis needs at least two participants who count, and the study has {}. It leaves out {} who "
        "have not finished, {} who were screened out, and {} who took under {} minutes (see --min-minutes)",
        counts[""], counts["unfinished"], counts["screened_out"], counts["too_fast"],
        data.record().min_minutes));
  }
}

}  // namespace

StudyAnalysis analyse_study(const StudyData& data, const Warn& warn) {
  check_can_be_analysed(data);
  const Fitter fitter(data);
  StudyAnalysis analysis{
      .total = {.name = "quality", .title = "Quality"},
      .adjusted = {.name = "quality-adjusted", .title = "Quality at equal numbers of questions"},
      .process = {.name = "process", .title = "The course of a round"},
      .matched = {.name = "matched", .title = "Quality at each number of questions"}};
  const Strings outcomes = quality_outcomes(data);
  if (outcomes.empty()) {
    warn("no round has a measure of quality. Give the study an embedder, and run `querist study score`");
  }
  for (const std::string& outcome : outcomes) {
    analysis.total.fits.push_back(fitter.with_means(outcome, "arm | task"));
    analysis.adjusted.fits.push_back(fitter.at_equal_questions(outcome));
    analysis.matched.fits.push_back(fitter.at_each_count(outcome));
    std::vector<Fit>& models = analysis.specifications.emplace_back();
    for (const char* terms : {"arm", "arm | task", "arm + questions", "arm + questions | task"}) {
      if (Fit found = fitter.fit(outcome, terms); found.model) {
        models.push_back(std::move(found));
      }
    }
  }
  for (const std::string_view measure : kProcessMeasures) {
    analysis.process.fits.push_back(fitter.at_equal_questions(std::string(measure)));
  }
  for (Family* family : {&analysis.total, &analysis.adjusted, &analysis.process, &analysis.matched}) {
    adjust_together(*family);
  }
  return analysis;
}

}  // namespace querist::study
