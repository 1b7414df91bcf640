#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/core/suite.hpp"

namespace querist {

/// A solved task as a policy may learn from it.
Example example_of(const Task& task);

/// Sets `suite.training` to the tasks that `read` gives, less any of a cluster that the suite tests.
void train_on(Suite& suite, std::function<std::vector<Task>()> read);

/// Calls `train_on` with the tasks of the file `name`, if that lies beside the suite's data.
void train_on_file(Suite& suite, const DataFiles& files, const std::string& name,
                   std::function<std::vector<Task>(const Document&)> read);

}  // namespace querist
