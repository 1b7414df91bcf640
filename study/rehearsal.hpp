#pragma once

#include <cstddef>

#include "study/study.hpp"

namespace querist::study {

/// Takes simulated participants through the whole study, by the same forms that people send, until the folder
/// has so many. The result does not depend on the threads, and the same call resumes it after a failure.
void rehearse(Study& study, std::size_t participants, int threads, const Observer& observer);

}  // namespace querist::study
