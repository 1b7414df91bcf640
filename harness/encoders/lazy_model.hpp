#pragma once

#include <filesystem>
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
    folder();
  }

  const Model& get() {
    const std::scoped_lock lock(mutex_);
    if (!model_) {
      model_.emplace(folder());
    }
    return *model_;
  }

 private:
  const std::filesystem::path& folder() {
    if (!folder_) {
      folder_ = fetch_model(Model::pinned(), warn_);
    }
    return *folder_;
  }

  Warn warn_;
  std::mutex mutex_;
  std::optional<std::filesystem::path> folder_;
  std::optional<Model> model_;
};

}  // namespace querist::encoders
