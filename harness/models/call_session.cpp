#include "harness/models/call_session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/io/files.hpp"

namespace querist::models {

CallSession::CallSession(const CallPlan& plan, const Warn& warn)
    : mode_(plan.mode), is_private_(plan.is_private) {
  if (mode_ == CallMode::kUnkept) {
    return;
  }
  store_.emplace(plan.folder.empty() ? plan.folder : make_folder(plan.folder) / kCallsFile, false);
  for (const std::filesystem::path& run : plan.inherits) {
    if (std::filesystem::exists(run / kCallsFile)) {
      store_->absorb(run / kCallsFile, plan.except_roles);
    }
  }
  if (plan.budget) {
    if (std::ranges::any_of(store_->usage(), [](const auto& role) { return !role.second.cost; })) {
      warn("earlier calls had no price, and do not count towards --max-cost");
    }
    budget_ = plan.budget;
    budget_->charge(store_->spent());
  }
}

SharedCache* CallSession::shared_cache() {
  if (mode_ != CallMode::kLive || is_private_) {
    return nullptr;
  }
  const std::scoped_lock guard(mutex_);
  return shared_cache_ ? &*shared_cache_ : &shared_cache_.emplace();
}

void CallSession::count_reuse(const std::string& role) {
  const std::scoped_lock guard(mutex_);
  ++reused_[role];
}

void CallSession::permit_call(const std::string& role) const {
  if (mode_ == CallMode::kReplay) {
    throw Outage(fmt::format("the replayed run made no such call to its {}", role));
  }
  if (budget_) {
    budget_->check();
  }
}

void CallSession::add_usage(const std::string& role, const Usage& usage) {
  if (store_) {
    store_->add_usage(role, usage);
  }
  if (budget_) {
    budget_->charge(usage.cost);
  }
}

std::map<std::string, Usage> CallSession::usage() {
  std::map<std::string, Usage> roles = store_ ? store_->usage() : std::map<std::string, Usage>{};
  const std::scoped_lock guard(mutex_);
  for (const auto& [role, count] : reused_) {
    roles[role].reused = count;
  }
  return roles;
}

}  // namespace querist::models
