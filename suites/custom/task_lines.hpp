#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "harness/core/suite.hpp"

// People's own tasks, a line of JSON each; docs/custom-tasks.md gives the format.
namespace querist::custom {

constexpr int kFormat = 1;

/// In the order of TaskKind's enumerators.
constexpr std::array<std::string_view, 3> kKindNames{"answer", "details", "profile"};

struct TaskFile {
  TaskKind kind = TaskKind::kAnswer;
  /// The instructions for the policy. Empty where the file gives none.
  std::string instructions;
  std::vector<Task> tasks;
};

TaskFile read_task_lines(const Document& document);

/// Returns the lines for the suite's tasks at these positions, hidden parts included.
std::string write_task_lines(const Suite& suite, const std::vector<std::size_t>& positions);

}  // namespace querist::custom
