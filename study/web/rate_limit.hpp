#pragma once

#include <map>
#include <mutex>
#include <string>

#include "study/session.hpp"

namespace querist::study {

/// Lets each key do something so many times in a period, all at once or spread out. Safe from many threads.
class RateLimit {
 public:
  RateLimit(int count, double seconds) : period_(seconds), interval_(seconds / count) {}

  /// Counts one more time for the key, unless it is over its limit.
  bool allows(const std::string& key, Time now);

 private:
  double period_;
  double interval_;
  std::mutex mutex_;
  /// When each key will have its whole allowance back.
  std::map<std::string, Time> rested_at_;
  Time next_sweep_ = 0;
};

}  // namespace querist::study
