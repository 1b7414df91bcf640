#include "results/run_log.hpp"

#include <fcntl.h>

#include <algorithm>

#include "harness/core/errors.hpp"

namespace querist {

void RunLog::write(std::string_view text) {
  const std::scoped_lock guard(mutex_);
  waiting_ += text;
  flush();
}

void RunLog::move_to(std::optional<std::filesystem::path> folder) {
  const std::scoped_lock guard(mutex_);
  file_.reset();
  folder_ = std::move(folder);
  flush();
}

void RunLog::flush() {
  constexpr std::size_t kMostWaiting = 1U << 20U;
  try {
    if (folder_ && !waiting_.empty()) {
      (file_ ? *file_ : file_.emplace(*folder_ / kRunLogFile, O_WRONLY | O_CREAT | O_APPEND)).write(waiting_);
      waiting_.clear();
    }
  } catch (const InputError&) {
    folder_.reset();
  }
  waiting_.erase(0, waiting_.size() - std::min(waiting_.size(), kMostWaiting));
}

}  // namespace querist
