#pragma once

namespace querist::neural {

/// Sets up libtorch, and must be called before any other use of it. With 0 threads, libtorch takes every
/// core, or $OMP_NUM_THREADS.
void start_runtime(int threads);

}  // namespace querist::neural
