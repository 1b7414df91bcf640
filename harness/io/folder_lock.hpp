#pragma once

#include <filesystem>
#include <optional>

#include "harness/io/files.hpp"

namespace querist {

/// Keeps other processes out of a folder, until it is destroyed or its process dies. It locks a file inside,
/// since NFS shows a lock on the folder itself to no other machine.
class FolderLock {
 public:
  static constexpr const char* kFile = ".lock";

  /// Creates the folder. Throws an InputError with `refusal` if another process has it.
  FolderLock(const std::filesystem::path& folder, std::string_view refusal);
  FolderLock(const FolderLock&) = delete;
  FolderLock(FolderLock&&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  FolderLock& operator=(FolderLock&&) = delete;
  ~FolderLock();

 private:
  std::filesystem::path path_;
  std::optional<File> file_;
};

}  // namespace querist
