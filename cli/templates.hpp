#pragma once

#include <span>

#include "harness/io/data_files.hpp"

namespace querist {

/// The files that `querist policy new` copies, by their paths in the repository.
std::span<const BundledFile> plugin_templates();

}  // namespace querist
