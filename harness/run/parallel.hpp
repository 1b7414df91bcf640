#pragma once

#include <cstddef>
#include <functional>

namespace querist {

/// Limits oneTBB to so many threads during the work. 0 means every core.
void with_threads(int threads, const std::function<void()>& work);

/// Calls `work` with 0 to count - 1, in any order.
void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& work);

/// The same for work that mostly waits on something else, and so would idle oneTBB's workers. Each of
/// `at_once` threads takes the next number in order.
void concurrent_for(std::size_t count, int at_once, const std::function<void(std::size_t)>& work);

}  // namespace querist
