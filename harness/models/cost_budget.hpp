#pragma once

#include <atomic>
#include <memory>
#include <optional>

namespace querist::models {

/// The limit of --max-cost, which the runs of a grid share. Safe from many threads.
class CostBudget {
 public:
  explicit CostBudget(double limit) : limit_(limit) {}

  /// Takes the cost of a reply, or nothing where that is unknown.
  void charge(std::optional<double> cost);
  /// Throws Interrupted once the money is spent, and an InputError once a cost was unknown.
  void check() const;

 private:
  double limit_;
  std::atomic<double> spent_ = 0;
  std::atomic<bool> has_unknown_cost_ = false;
};

/// Returns null for no limit.
std::shared_ptr<CostBudget> make_budget(std::optional<double> limit);

}  // namespace querist::models
