#include "study/web/background.hpp"

#include <fmt/format.h>

namespace querist::study {

Background::Background(Study& study, Warn warn) : study_(&study), warn_(std::move(warn)) {
  std::ranges::copy(study.unscored_rounds(), std::inserter(unscored_, unscored_.end()));
  scorer_ = std::jthread([this](const std::stop_token& stop) { score_rounds(stop); });
}

void Background::advance(const RoundId& id, std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex_);
  std::erase_if(attempts_, [](const auto& entry) {
    return entry.second.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  if (!attempts_.contains(id)) {
    attempts_.emplace(id, std::async(std::launch::async, [this, id] { attempt(id); }));
  }
  const std::shared_future<void> running = attempts_.at(id);
  lock.unlock();
  running.wait_for(longest);
}

/// The page that waits asks again and again, and so starts the next attempt after one that failed.
void Background::attempt(const RoundId& id) {
  constexpr std::chrono::seconds kPause(2);
  try {
    study_->advance(id);
    if (const std::optional<Round> round = study_->find(id); round && round->finished_at) {
      score_later(id);
      if (round->status == Status::kPolicyError) {
        report(fmt::format("the policy of the arm {} failed, which ends a round: {}", round->place.arm,
                           round->error));
      }
    }
  } catch (const std::exception& failure) {
    report(fmt::format("a participant is kept waiting: {}", failure.what()));
    std::this_thread::sleep_for(kPause);
  }
}

void Background::score_later(const RoundId& id) {
  const std::scoped_lock guard(mutex_);
  unscored_.insert(id);
  has_unscored_.notify_one();
}

void Background::score_rounds(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_unscored_.wait(lock, stop, [&] { return !unscored_.empty(); }) && !stop.stop_requested()) {
    const RoundId id = unscored_.extract(unscored_.begin()).value();
    lock.unlock();
    std::string error;
    try {
      error = study_->score(id);
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    if (!error.empty()) {
      report("a round lacks scores until the next start, or `querist study score`: " + error);
    }
    lock.lock();
  }
}

void Background::report(const std::string& message) {
  constexpr std::size_t kMostFailures = 10;
  warn_(message);
  const std::scoped_lock guard(mutex_);
  std::erase_if(failures_, [&](const Failure& earlier) { return earlier.message == message; });
  failures_.push_back({.at = current_time(), .message = message});
  if (failures_.size() > kMostFailures) {
    failures_.pop_front();
  }
}

std::vector<Background::Failure> Background::failures() const {
  const std::scoped_lock guard(mutex_);
  return {failures_.begin(), failures_.end()};
}

}  // namespace querist::study
