#pragma once

#include <cstddef>

namespace querist::neural {

/// The bytes that this process can still take: those that the system has available, within the limits of its
/// control groups, which a container or Slurm sets.
std::size_t free_host_memory();

}  // namespace querist::neural
