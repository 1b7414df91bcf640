#pragma once

#include <string>
#include <vector>

#include "study/web/background.hpp"

namespace querist::study {

/// The researcher's page. It has counts and failures, but no score, so that nobody is tempted to stop
/// recruiting when a difference shows.
std::string progress_page(const Study& study, const std::vector<Background::Failure>& failures);

}  // namespace querist::study
