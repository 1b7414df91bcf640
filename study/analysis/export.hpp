#pragma once

#include <filesystem>
#include <string>

#include "study/analysis/measures.hpp"

// A study's tables as CSV. People are named by their pseudonyms, and every row says whether it is simulated.
namespace querist::study {

std::string rounds_csv(const StudyData& data);
std::string turns_csv(const StudyData& data);
/// Prolific's ids, which are needed to pay people, are in it only if asked for.
std::string participants_csv(const StudyData& data, bool with_prolific_ids);

/// Writes the pictures that were drawn for each round, as PARTICIPANT-ROUND-answer and -request.
void write_drawings(const StudyData& data, const Store& store, const std::filesystem::path& folder);

}  // namespace querist::study
