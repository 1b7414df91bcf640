#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/core/rules.hpp"
#include "harness/models/call_session.hpp"
#include "harness/models/provider.hpp"

// The models that one world's roles are played by. A run's folder can be claimed only once its roles are
// built and have said who they are, so a command builds them first, and then opens the session for their
// calls:
//
//   const Stage stage = make_stage(catalogs, settings, warn);
//   CallSession& calls = stage.world.models->open_session({.folder = out});
namespace querist::models {

class ModelPool {
 public:
  /// Pools that are given the same `checkpoints` load each checkpoint once.
  explicit ModelPool(Warn warn, const Rules& rules = {}, std::shared_ptr<Connections> checkpoints = nullptr)
      : warn_(std::move(warn)),
        rules_(rules),
        checkpoints_(checkpoints ? std::move(checkpoints) : std::make_shared<Connections>()) {}

  [[nodiscard]] const Warn& warn() const { return warn_; }
  [[nodiscard]] const Rules& rules() const { return rules_; }
  /// Whether no role is played by a model.
  [[nodiscard]] bool empty() const { return roles_.empty(); }

  /// Finds the provider for what follows "llm:" in a role's SPEC.
  Provider connect(const std::string& role, const std::string& model, const Options& options);
  /// Notes that a role makes calls.
  void enrol(const std::string& role, std::string identity, bool is_priced) {
    roles_[role] = {.identity = std::move(identity), .is_priced = is_priced};
  }
  /// How the requests to these roles' models had to be changed, in any attempt in the session's folder.
  Adaptations adaptations();
  /// Throws an InputError unless every such role has its prices, as a limit on the cost needs.
  void check_prices() const;

  /// Loads every checkpoint now, and not at its first call.
  void start() const;
  /// Lets calls through to servers that were given up on.
  void try_again() const;

  /// Replaces any earlier session. An empty pool makes no calls, and so leaves no file.
  CallSession& open_session(const CallPlan& plan);
  /// Throws std::logic_error where none was opened, since a reply would then be paid for and lost.
  CallSession& session();

 private:
  struct Enrolled {
    std::string identity;
    bool is_priced = false;
  };

  Warn warn_;
  Rules rules_;
  std::map<std::string, Enrolled> roles_;
  Connections connections_;
  std::shared_ptr<Connections> checkpoints_;
  std::vector<Provider> providers_;
  std::optional<CallSession> session_;
};

}  // namespace querist::models
