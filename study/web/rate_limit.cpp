#include "study/web/rate_limit.hpp"

#include <algorithm>

namespace querist::study {

bool RateLimit::allows(const std::string& key, Time now) {
  const std::scoped_lock guard(mutex_);
  if (now >= next_sweep_) {
    std::erase_if(rested_at_, [&](const auto& entry) { return entry.second <= now; });
    next_sweep_ = now + period_;
  }
  Time& rested_at = rested_at_[key];
  const double debt = std::max(rested_at - now, 0.0);
  // The half interval keeps rounding from costing the last of a burst.
  if (debt + (interval_ / 2) > period_) {
    return false;
  }
  rested_at = now + debt + interval_;
  return true;
}

}  // namespace querist::study
