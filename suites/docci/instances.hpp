#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "harness/core/task.hpp"
#include "harness/io/json.hpp"

namespace querist::docci {

/// Reads a line of the instance files that Learning to Clarify released.
Task read_instance(const Json& record);

/// Builds a task from at least two details. It hides from 1 to `most_hidden` of them, drawn as in Learning to
/// Clarify, and writes the request from the rest.
Task build_instance(const std::string& source, const std::string& description, std::vector<Detail> details,
                    std::size_t seed, std::size_t most_hidden);

/// Returns a task as a line that `read_instance` reads. `writer` names the model that wrote it.
std::string instance_line(const Task& task, const std::string& split, const std::string& writer);

}  // namespace querist::docci
