#pragma once

#include <string>

#include "harness/core/suite.hpp"
#include "suites/synthesis/writer.hpp"

// Each turns a task into a line of JSON, or throws Dropped.
namespace querist::synthesis {

struct Redaction {
  std::size_t seed = 0;
  std::size_t least_details = 0;
  std::size_t most_hidden = 0;
  /// A request is rejected if any of these finds a hidden detail in it.
  std::vector<Judge> judges;
};

/// Decomposes the task's description, hides some details and writes a request, as Learning to Clarify does.
std::string docci_instance(Writer& writer, const Task& source, const Redaction& redaction,
                           const std::string& split);

/// Ranks the tags of the task's profile and writes the questions that lead through them, in the custom
/// format.
std::string funnel_instance(Writer& writer, const Task& source, const Suite& suite);

}  // namespace querist::synthesis
