#pragma once

#include <filesystem>
#include <span>

#include "harness/checkpoints/training_log.hpp"

namespace querist::checkpoints {

/// A copy of a training's log as TensorBoard's events, with a scalar named PHASE/VALUE for each value.
class TensorBoardLog {
 public:
  /// Replaces the training folder's events with those of `earlier`, the records that a resumed training
  /// keeps.
  TensorBoardLog(const std::filesystem::path& training, std::span<const LogRecord> earlier);

  void add(const LogRecord& record) const;

 private:
  std::filesystem::path file_;
};

}  // namespace querist::checkpoints
