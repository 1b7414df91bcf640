#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/core/errors.hpp"
#include "harness/models/call_store.hpp"
#include "harness/models/cost_budget.hpp"
#include "harness/models/shared_cache.hpp"

namespace querist::models {

enum class CallMode : std::uint8_t {
  kLive,    ///< A request is sent unless its reply is kept already.
  kReplay,  ///< No request is sent, and one without a kept reply is an outage.
  kDryRun,  ///< Requests are counted, and not sent.
  kUnkept,  ///< Every request is sent, and nothing is kept or counted.
};

/// How the calls of one command are made and kept.
struct CallPlan {
  CallMode mode = CallMode::kLive;
  /// The folder whose calls.sqlite keeps the replies. With none, they last as long as the session.
  std::filesystem::path folder;
  /// The runs whose replies it takes over, but for those of these roles.
  std::vector<std::filesystem::path> inherits;
  std::vector<std::string> except_roles;
  /// Null for no limit. What earlier attempts in the folder spent is charged to it.
  std::shared_ptr<CostBudget> budget;
  /// The requests hold personal data, so they stay out of the cache across runs.
  bool is_private = false;
};

/// The replies that a command's models have given, and what they cost. Safe from many threads.
class CallSession {
 public:
  CallSession(const CallPlan& plan, const Warn& warn);

  [[nodiscard]] bool is_dry_run() const { return mode_ == CallMode::kDryRun; }

  std::optional<std::string> find(const std::string& key) {
    return store_ ? store_->find(key) : std::nullopt;
  }
  /// Returns the reply that stands: the first, where two equal requests raced.
  std::string keep(const std::string& key, const std::string& request, const std::string& reply) {
    return store_ ? store_->keep(key, request, reply) : reply;
  }

  /// Opens the cache across runs at its first use. Returns null unless the calls are live, and not private.
  SharedCache* shared_cache();
  void count_reuse(const std::string& role);

  /// Throws in a replay, and once the money is spent.
  void permit_call(const std::string& role) const;
  void add_usage(const std::string& role, const Usage& usage);

  void add_adaptation(const std::string& role, const std::string& model, const std::string& change) {
    if (store_) {
      store_->add_adaptation(role, model, change);
    }
  }
  std::set<std::string> adaptations(const std::string& role, const std::string& model) {
    return store_ ? store_->adaptations(role, model) : std::set<std::string>{};
  }

  /// The use of models by role, over every attempt in the folder.
  std::map<std::string, Usage> usage();
  /// The tokens of a role's kept replies. A replay gives nothing, since it may hold other runs' replies too.
  std::optional<Tokens> kept_tokens(const std::string& role) {
    return mode_ == CallMode::kLive ? store_->kept_tokens(role) : std::nullopt;
  }

 private:
  CallMode mode_;
  bool is_private_;
  /// Unset where nothing is kept.
  std::optional<CallStore> store_;
  std::shared_ptr<CostBudget> budget_;
  std::mutex mutex_;
  std::optional<SharedCache> shared_cache_;
  /// The replies that came from that cache, by role.
  std::map<std::string, std::size_t> reused_;
};

}  // namespace querist::models
