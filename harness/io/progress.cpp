#include "harness/io/progress.hpp"

#include <unistd.h>

#include <atomic>
#include <indicators/progress_bar.hpp>
#include <iostream>

namespace querist {

struct Progress::Bar {
  Bar(const std::string& label, std::size_t count)
      : bar(indicators::option::PrefixText{label.substr(0, 40) + " "}, indicators::option::BarWidth{20},
            indicators::option::ShowPercentage{true}, indicators::option::Stream{std::cerr}),
        total(count) {}

  indicators::ProgressBar bar;
  std::size_t total;
  std::atomic<std::size_t> done = 0;
};

Progress::Progress(const std::string& label, std::size_t total)
    : bar_(isatty(STDERR_FILENO) != 0 && total > 0 ? std::make_unique<Bar>(label, total) : nullptr) {}

Progress::~Progress() {
  if (bar_) {
    std::cerr << "\r\033[K";
  }
}

void Progress::advance(std::size_t steps) {
  if (!bar_) {
    return;
  }
  const std::size_t done = bar_->done += steps;
  const std::size_t percent = 100 * done / bar_->total;
  // At 100 the library would end the line, which could then not be erased.
  if (percent < 100 && percent != 100 * (done - steps) / bar_->total) {
    bar_->bar.set_progress(percent);
  }
}

}  // namespace querist
