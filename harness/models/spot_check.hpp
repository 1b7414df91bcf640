#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <string>

namespace querist::models {

/// Decides whether the replies that one run cached may stand in for the server. People forget to change a
/// revision, so the first few are asked for again, and all of those must agree. Safe from many threads.
class SpotCheck {
 public:
  static constexpr std::size_t kChecks = 8;

  /// True once every check has passed. Until then it runs `agrees_with_server` as one of them, or waits for
  /// those in flight. A check that throws counts for nothing.
  bool trusts_cache(const std::function<bool()>& agrees_with_server);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t in_flight_ = 0;
  std::size_t passed_ = 0;
  bool has_failed_ = false;
};

/// Whether two bodies say the same. Ids, usage and reasoning may differ, and so may the last digits of
/// log-probabilities and embeddings.
bool replies_agree(const std::string& one, const std::string& other);

}  // namespace querist::models
