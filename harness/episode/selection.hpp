#pragma once

#include <cstddef>
#include <vector>

#include "harness/core/task.hpp"
#include "harness/io/document.hpp"

// Chooses which of a suite's tasks to run. Each function returns their positions, in ascending order.
namespace querist {

/// A seeded sample, stratified by ambiguity. A larger sample holds every smaller one.
std::vector<std::size_t> sample_tasks(const std::vector<Task>& tasks, std::size_t limit, std::size_t seed);

/// The tasks whose ids a file lists, one a line.
std::vector<std::size_t> listed_tasks(const std::vector<Task>& tasks, const Document& list);

}  // namespace querist
