#pragma once

#include "simulators/validation/validator.hpp"

namespace querist::study {

/// For `querist validate --study`. It puts the questions that a study's people answered to the simulated
/// user, which holds the same intents, and sets its replies beside theirs. Errors are clustered by
/// participant.
validation::Findings beside_people(const Catalogs& catalogs, const ValidateRequest& request,
                                   const std::string& folder, const Observer& observer);

}  // namespace querist::study
