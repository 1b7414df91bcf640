#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "harness/core/errors.hpp"
#include "harness/models/call_store.hpp"
#include "harness/models/endpoint.hpp"

namespace querist::models {

constexpr const char* kCallsFile = "calls.sqlite";

/// What the models of one run share: their endpoints, the run's own calls, and the cache across runs.
class Calls {
 public:
  explicit Calls(Warn warn) : warn_(std::move(warn)) {}

  /// Whether any role is a model.
  [[nodiscard]] bool are_made() const { return !endpoints_.empty(); }
  [[nodiscard]] const Warn& warn() const { return warn_; }

  /// While the roles are built.
  Endpoint& endpoint(const std::string& base_url) {
    return endpoints_.try_emplace(base_url, base_url, warn_).first->second;
  }

  /// Before the first call: keeps the run's calls in this folder. Without it, none are kept.
  void keep_in(const std::filesystem::path& folder);

  /// After that: takes over another run's replies. `offline` then forbids any call to a server.
  void take_from(const std::filesystem::path& run, bool offline);

  /// Only a model with a declared revision is `reusable` across runs.
  std::optional<std::string> find(const std::string& key, const std::string& request, bool reusable);
  std::string keep(const std::string& key, const std::string& request, const std::string& reply,
                   bool reusable);

  [[nodiscard]] bool is_offline() const { return offline_; }

  void add_usage(const std::string& role, const Usage& usage);
  std::map<std::string, Usage> usage();

 private:
  CallStore& cache();

  Warn warn_;
  std::map<std::string, Endpoint> endpoints_;
  std::optional<CallStore> own_;
  std::once_flag cache_opened_;
  std::optional<CallStore> cache_;
  bool offline_ = false;
};

}  // namespace querist::models
