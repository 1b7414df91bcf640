#pragma once

#include <optional>
#include <string>

#include "simulators/semantic/cues.hpp"
#include "simulators/semantic/question.hpp"
#include "simulators/semantic/terms.hpp"

namespace querist::semantic {

struct Agreement {
  /// It is unset where the user cannot tell, and then only states its reading.
  std::optional<bool> is_yes;
  std::string reason;
};

/// Whether a yes-or-no question proposes the user's own reading.
Agreement agreement_with(const Encoders& models, const Question& question, const Readings& readings,
                         const Cues& cues, const std::string& context);

}  // namespace querist::semantic
