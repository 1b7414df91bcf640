#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "study/study.hpp"

namespace querist::study {

/// Calls a study's models apart from the requests that wait for them, so that a closed tab cancels nothing
/// and a second tab doubles nothing. All its work can be worked out again from the store.
class Background {
 public:
  struct Failure {
    Time at = 0;
    std::string message;
  };

  /// Begins with the rounds that an earlier server left unscored.
  Background(Study& study, Warn warn);

  /// Starts what the round waits for, unless that is under way, and waits for it, but only so long.
  void advance(const RoundId& id, std::chrono::milliseconds longest);
  void score_later(const RoundId& id);

  /// Tells the researcher, on the terminal and on the progress page.
  void report(const std::string& message);
  /// The latest come last.
  [[nodiscard]] std::vector<Failure> failures() const;

 private:
  void attempt(const RoundId& id);
  void score_rounds(const std::stop_token& stop);

  Study* study_;
  Warn warn_;
  mutable std::mutex mutex_;
  std::deque<Failure> failures_;
  std::set<RoundId> unscored_;
  std::condition_variable_any has_unscored_;
  // These two come last, so that their threads end before the rest is destroyed.
  std::jthread scorer_;
  std::map<RoundId, std::shared_future<void>> attempts_;
};

}  // namespace querist::study
