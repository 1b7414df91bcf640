#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "harness/core/errors.hpp"
#include "harness/io/http.hpp"
#include "harness/models/provider.hpp"
#include "harness/models/providers/server_error.hpp"

namespace querist::models {

/// One server, as all of a run's roles share it: they cool down together, and give up on it together.
class Endpoint {
 public:
  Endpoint(std::string base_url, Warn warn);

  /// The body of a reply that `is_whole`, after bounded retries. It throws Rejected or Outage for one lost
  /// call, InputError for a wrong key, model or setting, Interrupted for a used-up quota, and ServerDown once
  /// the server seems to be down.
  std::string post(JsonClient& http, const std::string& route, const std::string& body, std::size_t retries,
                   const std::function<bool(const std::string&)>& is_whole);

  /// Lets calls through again after a ServerDown, unless the server asked for a longer wait.
  void try_again();

 private:
  using Clock = std::chrono::steady_clock;

  void wait_for_turn(double own_delay);
  void throw_if_final(const ServerError& error);
  void cool_down(double seconds);
  [[noreturn]] void stop(const std::string& cause);
  [[noreturn]] void throw_stop() const;

  std::string base_url_;
  Warn warn_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  Clock::time_point cool_until_;
  int lost_in_a_row_ = 0;
  std::optional<std::string> stop_cause_;
  std::atomic<bool> out_of_quota_ = false;
  std::atomic<Clock::time_point> shunned_until_;
};

}  // namespace querist::models
