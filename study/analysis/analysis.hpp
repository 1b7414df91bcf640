#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/regress/analysis.hpp"
#include "study/analysis/measures.hpp"

// Learning to Clarify's analysis of its study. Every model is fitted by `regress`, with an effect for each
// task, and errors that are clustered by participant: CR1 counting every effect, and t on G - 1.
namespace querist::study {

/// One outcome's model, with each arm compared with the first.
struct Fit {
  std::string outcome;
  RegressRequest request;
  /// Its adjusted p-values are those of its whole family.
  std::optional<RegressionAnalysis> model;
  /// Why there is no model.
  std::string failure;
};

/// Fits whose contrasts are adjusted together, by Benjamini and Hochberg's method.
struct Family {
  /// Its name in files and in JSON.
  std::string name;
  std::string title;
  std::vector<Fit> fits;
};

struct StudyAnalysis {
  /// The arms' differences in the outcomes of quality: in all, and at equal numbers of questions as in the
  /// paper.
  Family total;
  Family adjusted;
  Family process;
  /// The differences in quality at each number of questions that both arms have.
  Family matched;
  /// For each outcome of quality, those of four models that can be fitted: the arm alone, with the tasks,
  /// with the number of questions, and with both.
  std::vector<std::vector<Fit>> specifications;
};

/// Throws an InputError unless there are two arms, and two participants who count.
StudyAnalysis analyse_study(const StudyData& data, const Warn& warn);

}  // namespace querist::study
