#pragma once

#include <span>

#include "harness/io/data_files.hpp"

namespace querist {

/// The files that `querist policy new` copies and `querist completions` prints, by their paths in the
/// repository.
std::span<const BundledFile> bundled_cli_files();

}  // namespace querist
