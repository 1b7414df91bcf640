#pragma once

#include <vector>

#include "harness/io/document.hpp"
#include "harness/scoring/text_scores.hpp"

namespace querist {

/// Reads lines of {"prediction": "...", "references": ["..."]}. Throws where there are none.
std::vector<TextPair> read_text_pairs(const Document& document);

}  // namespace querist
