#include "harness/store/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <fstream>

#include "harness/core/errors.hpp"
#include "harness/store/episode_lines.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

void drop_half_line(const std::filesystem::path& path) {
  constexpr std::uint64_t kStep = 1U << 16U;
  const File file(path, O_RDONLY);
  std::uint64_t end = std::filesystem::file_size(path);
  for (std::size_t kept = 0; end > 0 && kept == 0;) {
    const std::uint64_t start = end - std::min(end, kStep);
    kept = file.read(start, end - start).rfind('\n') + 1;
    end = start + kept;
  }
  std::filesystem::resize_file(path, end);
}

}  // namespace

void Journal::scan(const std::function<void(const Episode&, LinePlace)>& visit) const {
  if (!std::filesystem::exists(path_)) {
    return;
  }
  std::ifstream file(path_, std::ios::binary);
  std::uint64_t offset = 0;
  std::size_t number = 0;
  for (std::string line; std::getline(file, line) && !file.eof(); offset += line.size() + 1) {
    const std::size_t size = line.find_last_not_of(" \t\r") + 1;
    // When a machine dies, the pages that it had not yet written read as NULs.
    if (++number; size > 0 && line.find('\0') == std::string::npos) {
      visit(parse_episode(line, path_.string(), number), {.offset = offset, .size = size});
    }
  }
  if (!file.eof()) {
    throw InputError(fmt::format("{}: cannot read it after line {}", path_.string(), number));
  }
}

LinePlace Journal::append(const Episode& episode) {
  const std::string line = episode_line(episode);
  const std::scoped_lock guard(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  try {
    if (!appender_) {
      appender_.emplace(path_, O_WRONLY | O_CREAT | O_APPEND);
      drop_half_line(path_);
    }
    appender_->write(line);
    return {.offset = appender_->position() - line.size(), .size = line.size() - 1};
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

EpisodeLine Journal::read(LinePlace place, const std::string& task, int repeat) {
  std::call_once(is_open_, [this] { reader_.emplace(path_, O_RDONLY); });
  EpisodeLine line{.text = reader_->read(place.offset, place.size) + '\n'};
  line.episode = parse_episode(line.text, fmt::format("{}, from byte {}", path_.string(), place.offset), 1);
  if (line.episode.task != task || line.episode.repeat != repeat) {
    throw InputError(fmt::format("{}: expected task {} at byte {}; something else has changed the file",
                                 path_.string(), quote(task), place.offset));
  }
  return line;
}

}  // namespace querist
