#include "harness/store/run_log.hpp"

#include <fcntl.h>

#include <algorithm>

#include "harness/core/errors.hpp"
#include "harness/io/limits.hpp"

namespace querist {
namespace {

constexpr std::size_t kLargestLog = 16 * kMebibyte;

/// The start says how the plugin began, and the end how it failed.
void drop_middle(const std::filesystem::path& path) {
  constexpr std::size_t kKept = kLargestLog / 4;
  const File log(path, O_RDONLY);
  write_atomically(path, log.read(0, kKept) + "\n[querist] the middle of this log is left out\n" +
                             log.read(std::filesystem::file_size(path) - kKept, kKept));
}

}  // namespace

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
      if (file_->position() > kLargestLog) {
        file_.reset();
        drop_middle(*folder_ / kRunLogFile);
      }
    }
  } catch (const InputError&) {
    folder_.reset();
  }
  waiting_.erase(0, waiting_.size() - std::min(waiting_.size(), kMostWaiting));
}

}  // namespace querist
