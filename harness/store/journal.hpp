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
  /// With its line break.
  std::string text;
  Episode episode;
};

/// An episodes.jsonl that is never in memory as a whole, so that a run's size is not bounded by it.
class Journal {
 public:
  explicit Journal(std::filesystem::path path) : path_(std::move(path)) {}

  /// Visits the lines in order, but for those that a crash has left incomplete.
  void scan(const std::function<void(const Episode&, LinePlace)>& visit) const;

  // Both are safe from many threads.
  LinePlace append(const Episode& episode);
  /// Throws if the line is not that episode's.
  EpisodeLine read(LinePlace place, const std::string& task, int repeat);

 private:
  std::filesystem::path path_;
  std::mutex mutex_;
  std::optional<File> appender_;
  /// After half a line, nothing more may be appended.
  std::exception_ptr failure_;
  std::once_flag is_open_;
  std::optional<File> reader_;
};

}  // namespace querist
