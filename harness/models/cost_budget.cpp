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
  if (spent_ >= limit_ / static_cast<double>(processes_)) {
    const std::string spent = processes_ > 1
                                  ? fmt::format("one of {} processes has spent its share", processes_)
                                  : fmt::format("{:.4f} is spent", spent_.load());
    throw Interrupted(fmt::format("{}, and --max-cost is {}; raise it first", spent, limit_));
  }
}

std::shared_ptr<CostBudget> make_budget(std::optional<double> limit, std::size_t processes) {
  return limit ? std::make_shared<CostBudget>(*limit, processes) : nullptr;
}

}  // namespace querist::models
