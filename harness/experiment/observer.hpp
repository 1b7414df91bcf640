#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "harness/core/errors.hpp"
#include "harness/models/model_pool.hpp"

namespace querist {

/// How the engine speaks to whoever runs it; it prints nothing itself. Any thread may call these functions.
struct Observer {
  using Tick = std::function<void()>;

  Warn warn = [](const std::string&) {};
  /// Takes news that is no warning, such as that a run resumes.
  std::function<void(const std::string&)> notice = [](const std::string&) {};
  /// Is told that work of `total` steps begins. Its result is called after each step, and destroyed at the
  /// end. What that call throws stops the work.
  std::function<Tick(const std::string& label, std::size_t total)> progress =
      [](const std::string&, std::size_t) -> Tick { return [] {}; };
};

/// Passes each distinct warning on once, and one at a time.
Warn once_each(Warn warn);

/// The episodes that wait on a model's server at once, unless --concurrency says otherwise.
constexpr int kUsualConcurrency = 16;

/// Does numbered work that may wait on the pool's models. With 0 for `at_once`, it takes the default.
void work_through(std::size_t count, const models::ModelPool& pool, int at_once, const Observer& observer,
                  const std::function<void(std::size_t)>& work);

}  // namespace querist
