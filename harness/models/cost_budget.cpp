#include "harness/models/cost_budget.hpp"

#include <fmt/format.h>

#include "harness/core/errors.hpp"

namespace querist::models {

void CostBudget::charge(std::optional<double> cost) {
  if (cost) {
    spent_ += *cost;
  } else {
    has_unknown_cost_ = true;
  }
}

void CostBudget::check() const {
  if (has_unknown_cost_) {
    throw InputError("a server does not count tokens, so --max-cost cannot be kept to");
  }
  if (spent_ >= limit_) {
    throw Interrupted(
        fmt::format("{:.4f} is spent, and --max-cost is {}; raise it first", spent_.load(), limit_));
  }
}

std::shared_ptr<CostBudget> make_budget(std::optional<double> limit) {
  return limit ? std::make_shared<CostBudget>(*limit) : nullptr;
}

}  // namespace querist::models
