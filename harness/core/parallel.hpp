#pragma once

#include <cstddef>
#include <functional>

#include "metrics/parallel.hpp"

namespace querist {

/// `in_parallel` within `with_threads`.
void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& work);

/// The same for work that mostly waits on something else, and so would idle oneTBB's workers. Each of
/// `at_once` threads takes the next number in order.
void concurrent_for(std::size_t count, int at_once, const std::function<void(std::size_t)>& work);

}  // namespace querist
