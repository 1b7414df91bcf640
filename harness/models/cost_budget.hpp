#pragma once

#include <atomic>
#include <memory>
#include <optional>

namespace querist::models {

/// The limit of --max-cost, which the runs of a grid share. Safe from many threads.
class CostBudget {
 public:
  /// Where several processes share the limit, each has a budget for an equal part of it.
  explicit CostBudget(double limit, std::size_t processes = 1) : limit_(limit), processes_(processes) {}

  /// Takes the cost of a reply, or nothing where that is unknown.
  void charge(std::optional<double> cost);
  /// Throws Interrupted once the money is spent, and an InputError once a cost was unknown.
  void check() const;

 private:
  double limit_;
  std::size_t processes_;
  std::atomic<double> spent_ = 0;
  std::atomic<bool> has_unknown_cost_ = false;
};

/// Returns null for no limit.
std::shared_ptr<CostBudget> make_budget(std::optional<double> limit, std::size_t processes = 1);

}  // namespace querist::models
