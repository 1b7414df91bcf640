#pragma once

#include <cstddef>
#include <functional>

// The metrics library's only use of oneTBB. The Python module has its own version of these two functions, on
// plain threads.
namespace querist {

/// Runs `work`, during which `in_parallel` uses at most `threads` threads. 0 means every core.
void with_threads(int threads, const std::function<void()>& work);

/// Calls `work` with 0 to count - 1, in any order.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace querist
