#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "harness/io/files.hpp"

namespace querist {

constexpr const char* kRunLogFile = "log.txt";

/// A run's log.txt, which exists once there is something to say, and keeps only its start and its end once it
/// is over 16 MiB. A plugin starts before its folder is known to be its own, so its first words wait in
/// memory.
class RunLog {
 public:
  /// Safe from many threads. A log that cannot be written costs no result.
  void write(std::string_view text);

  /// Writes into this folder from now on; with none, into memory again.
  void move_to(std::optional<std::filesystem::path> folder);

 private:
  void flush();

  std::mutex mutex_;
  std::string waiting_;
  std::optional<std::filesystem::path> folder_;
  std::optional<File> file_;
};

}  // namespace querist
