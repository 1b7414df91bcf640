#pragma once

#include <string>

#include "harness/core/episode.hpp"

namespace querist {

/// Returns why no run could have recorded these scores, or "" if one could. Whoever edits a run can also
/// update its checksum, so this check looks at the scores themselves.
std::string impossible_score_in(const Episode& episode, const std::string& headline);

}  // namespace querist
