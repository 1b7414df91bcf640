#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "harness/core/errors.hpp"
#include "harness/core/rules.hpp"
#include "harness/models/call_store.hpp"
#include "harness/models/endpoint.hpp"

namespace querist::models {

constexpr const char* kCallsFile = "calls.sqlite";

class LocalServer;

/// Whether the folder's calls.sqlite has any reply.
bool holds_replies(const std::filesystem::path& folder);
/// What its calls have cost, as far as that is known.
double spent_in(const std::filesystem::path& folder);

struct CachedReply {
  std::string body;
  /// Names the run that put it in the cache. Two runs may have met other weights under one revision.
  std::string origin;
};

/// A spending limit, which several runs may share.
struct CostBudget {
  double limit = 0;
  std::atomic<double> spent = 0;
  /// A reply came whose cost is unknown.
  std::atomic<bool> is_blind = false;
};

/// What the models of one run share: their endpoints, the run's own calls, and the cache across runs.
class Calls {
 public:
  explicit Calls(Warn warn) : warn_(std::move(warn)) {}

  /// Whether any role is a model.
  [[nodiscard]] bool are_made() const { return !priced_.empty(); }
  [[nodiscard]] const Warn& warn() const { return warn_; }

  [[nodiscard]] const Rules& rules() const { return rules_; }
  /// Before the first call.
  void follow(const Rules& rules) { rules_ = rules; }

  // While the roles are built.
  void enrol(const std::string& role, bool priced) { priced_[role] = priced; }
  Endpoint& endpoint(const std::string& base_url) {
    return endpoints_.try_emplace(base_url, base_url, warn_).first->second;
  }

  /// Roles with one checkpoint share it.
  LocalServer& local_server(const std::string& model, const std::string& identity, const std::string& device);
  /// Loads every checkpoint now, and not at its first call.
  void load_checkpoints();

  /// Before the first call: keeps the run's calls in this folder, or for an empty path in a temporary file.
  /// Without it, none are kept.
  void keep_in(const std::filesystem::path& folder);
  /// After that: takes over another run's replies. `offline` then forbids any call to a server.
  void take_from(const std::filesystem::path& run, bool offline,
                 const std::vector<std::string>& except_roles = {});
  /// Throws an InputError unless every role has its prices, as a limit on the cost needs.
  void check_prices() const;
  /// After that: charges the budget with what earlier attempts spent, and stops the run once it is empty.
  void pay_from(std::shared_ptr<CostBudget> budget);
  /// In place of all that: calls are counted, and not made.
  void dry_run();
  [[nodiscard]] bool is_dry_run() const { return is_dry_run_; }

  /// The run's own replies. `keep` returns the one that stands: the first, where two equal requests raced.
  std::optional<std::string> find(const std::string& key) { return own_ ? own_->find(key) : std::nullopt; }
  std::string keep(const std::string& key, const std::string& request, const std::string& reply) {
    return own_ ? own_->keep(key, request, reply) : reply;
  }

  /// The cache across runs, for models with a declared revision. A replay finds nothing in it.
  std::optional<CachedReply> find_cached(const std::string& key);
  void add_to_cache(const std::string& key, const std::string& request, const std::string& reply);
  void count_reuse(const std::string& role);

  /// Throws in a replay, and once the money is spent.
  void permit_call(const std::string& role) const;

  /// Even those that were given up on.
  void try_servers_again();

  void add_usage(const std::string& role, const Usage& usage);
  std::map<std::string, Usage> usage();
  /// Unset too in a replay, whose store may hold the replies of other runs.
  std::optional<Tokens> kept_tokens(const std::string& role) {
    return own_ && !offline_ ? own_->kept_tokens(role) : std::nullopt;
  }

 private:
  CallStore& cache();

  Warn warn_;
  /// By role.
  std::map<std::string, bool> priced_;
  std::map<std::string, Endpoint> endpoints_;
  std::map<std::string, std::shared_ptr<LocalServer>> local_servers_;
  std::optional<CallStore> own_;
  std::once_flag cache_opened_;
  std::optional<CallStore> cache_;
  /// This run's name in the cache.
  std::string origin_;
  std::shared_ptr<CostBudget> budget_;
  Rules rules_;
  std::mutex reuse_mutex_;
  /// By role.
  std::map<std::string, std::size_t> reused_;
  bool offline_ = false;
  bool is_dry_run_ = false;
};

}  // namespace querist::models
