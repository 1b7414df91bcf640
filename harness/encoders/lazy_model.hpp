#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "harness/encoders/model_files.hpp"

namespace querist::encoders {

/// A model that is fetched once and loaded once, by the first thread that needs it. The others wait. After
/// a failure, the next call tries again.
template <typename Model>
class LazyModel {
 public:
  explicit LazyModel(Warn warn) : warn_(std::move(warn)) {}

  void fetch() {
    const std::scoped_lock lock(mutex_);
    fetch_model(Model::pinned(), warn_);
  }

  const Model& get() {
    const std::scoped_lock lock(mutex_);
    if (!model_) {
      model_.emplace(checked_model(Model::pinned(), warn_));
    }
    return *model_;
  }

 private:
  Warn warn_;
  std::mutex mutex_;
  std::optional<Model> model_;
};

}  // namespace querist::encoders
