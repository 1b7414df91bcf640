#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "harness/io/folder_lock.hpp"

// A run, a training, an audit and a synthesis each keep their work in a folder, so that the same command can
// resume it. One file there, the record, says what the work is.
namespace querist {

struct FolderClaim {
  /// The message for when another process holds the folder.
  std::string_view in_use;
  /// The record's file name, and the text that a new one gets.
  std::string record_name;
  std::string record;
  /// Called where there is no record. Throws an InputError if the folder has files that would be lost.
  std::function<void()> check_unused = [] {};
  /// Called with the path of an earlier record. Throws an InputError unless the work there may be
  /// continued, and returns whether that record stays.
  std::function<bool(const std::filesystem::path&)> resume;
};

/// Holds a folder for one piece of work, and keeps other processes out of it.
class WorkFolder {
 public:
  /// Creates the folder where needed.
  WorkFolder(const std::filesystem::path& path, const FolderClaim& claim);

 private:
  FolderLock lock_;
};

}  // namespace querist
