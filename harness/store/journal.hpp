#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "harness/core/episode.hpp"
#include "harness/io/files.hpp"

namespace querist {

/// Where a line lies in its file, without its line break. A size of 0 stands for no line.
struct LinePlace {
  std::uint64_t offset = 0;
  std::size_t size = 0;
};

struct EpisodeLine {
  /// The line as it is stored, with its line break.
  std::string text;
  Episode episode;
};

/// A run's episodes.jsonl, read and written a line at a time, so that memory does not limit the size of a
/// run.
class Journal {
 public:
  explicit Journal(std::filesystem::path path) : path_(std::move(path)) {}

  /// Visits the episodes in order, skipping any line that a crash has left incomplete.
  void scan(const std::function<void(const Episode&, LinePlace)>& visit) const;

  // `append` and `read` are safe from many threads.
  LinePlace append(const Episode& episode);
  /// Reads the line at `place`. Throws an InputError unless it holds this task and repeat.
  EpisodeLine read(LinePlace place, const std::string& task, int repeat);

 private:
  std::filesystem::path path_;
  std::mutex mutex_;
  std::optional<File> appender_;
  /// The error of a failed append. That may have left half a line, so every later append throws it again.
  std::exception_ptr failure_;
  std::once_flag is_open_;
  std::optional<File> reader_;
};

}  // namespace querist
