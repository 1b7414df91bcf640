#pragma once

#include <string>
#include <vector>

#include "harness/core/suite.hpp"
#include "metrics/answers/normalize.hpp"

// Question answering with nothing hidden. It shows over-asking, and skill lost in training to ask.
namespace querist {

Task plain_task(const std::string& id, const std::string& question, std::vector<std::string> answers);

Suite plain_suite(std::string protocol, std::vector<Task> tasks, Normalizer normalizer);

}  // namespace querist
