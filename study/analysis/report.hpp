#pragma once

#include <filesystem>
#include <string>

#include "results/table.hpp"
#include "study/analysis/analysis.hpp"

// What `querist study analyse` prints and writes. Every table and figure of a rehearsal says that it is one.
namespace querist::study {

/// Who took part, and a table for each of the main families.
std::string analysis_text(const StudyData& data, const StudyAnalysis& analysis);

std::string analysis_json(const StudyData& data, const StudyAnalysis& analysis);

/// Writes the tables as LaTeX and the figures as SVG, PDF and CSV. It removes those of an earlier analysis.
void write_analysis(const StudyData& data, const StudyAnalysis& analysis,
                    const std::filesystem::path& folder);

}  // namespace querist::study
