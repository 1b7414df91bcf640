#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "harness/core/memo.hpp"
#include "harness/plugin/session.hpp"

namespace querist::models {

/// The program that holds libtorch. It lies beside `querist`, and so for the library in the bin/ beside its
/// lib/.
std::filesystem::path neural_program();

/// A checkpoint, served by a child process over its standard streams: a request is a route and a body of the
/// OpenAI protocol. Safe from many threads.
class LocalServer {
 public:
  LocalServer(std::string model, std::string identity, std::string device, bool prefers_bf16, Warn warn);

  /// Has the chat template checked when the checkpoint loads.
  void expect_chats() { chats_ = true; }
  /// Loads the checkpoint, unless that is done. Throws an InputError if it is damaged, or has another
  /// identity.
  void start();
  /// Throws Rejected for a prompt beyond the context, and Interrupted if the child dies. A recent chat
  /// request is not computed again: an impatient user's dialogue, for one, starts as the patient user's did.
  std::string post(const std::string& route, const std::string& body);

 private:
  static constexpr std::size_t kRememberedChats = 65536;

  std::string exchange(const std::string& route, const std::string& body);

  std::string model_;
  std::string identity_;
  std::string device_;
  bool prefers_bf16_;
  plugins::Launch launch_;
  std::mutex mutex_;
  std::optional<plugins::Session> session_;
  bool chats_ = false;
  bool is_loaded_ = false;
  std::atomic<std::int64_t> sent_ = 0;
  /// Replies, by the hash of their request, which holds its seed.
  Memo<std::string> replies_{kRememberedChats};
};

}  // namespace querist::models
