#pragma once

#include <optional>
#include <string>

#include "simulators/semantic/cues.hpp"
#include "simulators/semantic/question.hpp"
#include "simulators/semantic/terms.hpp"

namespace querist::semantic {

struct Agreement {
  /// Whether the user says yes. Unset where the user cannot tell, and so only states its reading.
  std::optional<bool> is_yes;
  std::string reason;
};

/// Whether a yes-or-no question proposes the user's own reading.
Agreement agreement_with(const Encoders& models, const Question& question, const Readings& readings,
                         const Cues& cues, const std::string& context);

}  // namespace querist::semantic
