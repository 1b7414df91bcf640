#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace querist {

/// A progress bar where standard error is a terminal, and nothing elsewhere. It erases itself at the end.
/// A total of 0, which stands for an unknown one, shows nothing.
class Progress {
 public:
  Progress(const std::string& label, std::size_t total);
  Progress(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress& operator=(Progress&&) = delete;
  ~Progress();

  /// Safe from many threads.
  void advance(std::size_t steps = 1);

 private:
  struct Bar;
  std::unique_ptr<Bar> bar_;
};

}  // namespace querist
