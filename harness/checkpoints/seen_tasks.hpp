#pragma once

#include <set>
#include <string>

#include "harness/checkpoints/provenance.hpp"
#include "harness/core/suite.hpp"

// Tasks are recognised by what they say, so that neither a new id nor an export to another suite hides one,
// and so that two files which both number their rows from 0 are not taken for one.
namespace querist::checkpoints {

/// Adds these clusters of the suite, with every task in them.
void record_clusters(SeenTasks& seen, const Suite& suite, const std::set<std::string>& clusters);

/// The suite's clusters that hold a task which was seen. A built-in suite's ids name the same image, story or
/// person under any options, so there they count too.
std::set<std::string> clusters_among(const SeenTasks& seen, const Suite& suite);

}  // namespace querist::checkpoints
