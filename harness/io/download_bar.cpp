#include "harness/io/download_bar.hpp"

#include <unistd.h>

#include <indicators/progress_bar.hpp>
#include <iostream>

namespace querist {

struct DownloadBar::Display {
  explicit Display(const std::string& label)
      : bar(indicators::option::PrefixText{label + " "}, indicators::option::BarWidth{20},
            indicators::option::ShowPercentage{true}, indicators::option::Stream{std::cerr}) {}

  indicators::ProgressBar bar;
};

DownloadBar::DownloadBar(const std::string& label, std::uint64_t total_bytes)
    : display_(isatty(STDERR_FILENO) != 0 && total_bytes > 0 ? std::make_unique<Display>(label) : nullptr),
      total_bytes_(total_bytes) {}

DownloadBar::~DownloadBar() {
  if (display_) {
    std::cerr << "\r\033[K";
  }
}

void DownloadBar::advance(std::uint64_t bytes) {
  if (!display_) {
    return;
  }
  arrived_bytes_ += bytes;
  // At 100 the library would end the line, which could then not be erased.
  const std::uint64_t percent = 100 * arrived_bytes_ / total_bytes_;
  if (percent < 100 && percent != display_->bar.current()) {
    display_->bar.set_progress(percent);
  }
}

}  // namespace querist
