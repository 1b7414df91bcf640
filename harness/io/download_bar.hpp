#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace querist {

/// Shows how much of a download has arrived, if standard error is a terminal. It erases itself at the end.
class DownloadBar {
 public:
  /// A download of 0 bytes, which stands for an unknown size, shows nothing.
  DownloadBar(const std::string& label, std::uint64_t total_bytes);
  DownloadBar(const DownloadBar&) = delete;
  DownloadBar(DownloadBar&&) = delete;
  DownloadBar& operator=(const DownloadBar&) = delete;
  DownloadBar& operator=(DownloadBar&&) = delete;
  ~DownloadBar();

  void advance(std::uint64_t bytes);

 private:
  struct Display;

  std::unique_ptr<Display> display_;
  std::uint64_t total_bytes_;
  std::uint64_t arrived_bytes_ = 0;
};

}  // namespace querist
