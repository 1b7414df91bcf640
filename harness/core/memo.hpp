#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

namespace querist {

/// Remembers at most `capacity` results, for many threads. When the newer half is full, the older half is
/// forgotten. A result that is found again moves to the newer half.
template <typename Result>
class Memo {
 public:
  explicit Memo(std::size_t capacity) : capacity_(capacity) {}

  std::optional<Result> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = newer_.find(key); found != newer_.end()) {
      return found->second;
    }
    if (const auto node = older_.extract(key)) {
      insert(key, node.mapped());
      return node.mapped();
    }
    return std::nullopt;
  }

  void remember(const std::string& key, const Result& result) {
    const std::scoped_lock lock(mutex_);
    insert(key, result);
  }

 private:
  void insert(const std::string& key, const Result& result) {
    if (newer_.size() >= capacity_ / 2) {
      older_ = std::exchange(newer_, {});
    }
    newer_.emplace(key, result);
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::unordered_map<std::string, Result> newer_;
  std::unordered_map<std::string, Result> older_;
};

}  // namespace querist
