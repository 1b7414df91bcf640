#pragma once

#include "harness/core/measures.hpp"
#include "policies/neural/model/language_model.hpp"
#include "policies/neural/model/scoring.hpp"

namespace querist::neural {

/// Calls `work` with a Reference that is the model itself under `adapter`, scoring as `--reference` would.
/// `work` is called twice: the first call only collects the texts, so that they are scored together.
void with_own_reference(const LanguageModel& model, const Adapter& adapter, const Scoring& scoring,
                        const std::function<void(const Reference&)>& work);

}  // namespace querist::neural
