#pragma once

#include <string>

#include "harness/core/episode.hpp"

namespace querist {

/// Why no run could have recorded these scores, or nothing if one could. Whoever edits a run can also mend
/// its checksum, so this does not rest on that.
std::string impossible_score_in(const Episode& episode, const std::string& headline);

}  // namespace querist
