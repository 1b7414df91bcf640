#include "harness/models/calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "harness/io/files.hpp"
#include "harness/models/local_server.hpp"

namespace querist::models {

bool holds_replies(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / kCallsFile) && !CallStore(folder / kCallsFile, false).is_empty();
}

double spent_in(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / kCallsFile) ? CallStore(folder / kCallsFile, false).spent() : 0;
}

LocalServer& Calls::local_server(const std::string& model, const std::string& identity,
                                 const std::string& device) {
  std::shared_ptr<LocalServer>& server = local_servers_[identity + device];
  server = server ? server : std::make_shared<LocalServer>(model, identity, device, warn_);
  return *server;
}

void Calls::load_checkpoints() {
  for (const auto& [key, server] : local_servers_) {
    server->start();
  }
}

void Calls::keep_in(const std::filesystem::path& folder) {
  if (are_made()) {
    own_.emplace(folder.empty() ? folder : folder / kCallsFile, false);
  }
}

void Calls::take_from(const std::filesystem::path& run, bool offline,
                      const std::vector<std::string>& except_roles) {
  offline_ = offline;
  if (own_ && std::filesystem::exists(run / kCallsFile)) {
    own_->absorb(run / kCallsFile, except_roles);
  }
}

void Calls::check_prices() const {
  for (const auto& [role, priced] : priced_) {
    if (!priced) {
      throw InputError(fmt::format(
          "--max-cost needs {0}.input_price and {0}.output_price; give 0 for a free model", role));
    }
  }
}

void Calls::pay_from(std::shared_ptr<CostBudget> budget) {
  if (!budget || !own_) {
    return;
  }
  check_prices();
  if (std::ranges::any_of(own_->usage(), [](const auto& role) { return !role.second.cost; })) {
    warn_("earlier calls had no price, and do not count towards --max-cost");
  }
  budget_ = std::move(budget);
  budget_->spent += own_->spent();
}

void Calls::dry_run() {
  keep_in("");
  is_dry_run_ = true;
}

void Calls::permit_call(const std::string& role) const {
  if (offline_) {
    throw Outage(fmt::format("the replayed run made no such call to its {}", role));
  }
  if (budget_ && budget_->is_blind) {
    throw InputError("a server does not count tokens, so --max-cost cannot be kept to");
  }
  if (budget_ && budget_->spent >= budget_->limit) {
    throw Interrupted(fmt::format("{:.4f} is spent, and --max-cost is {}; raise it first",
                                  budget_->spent.load(), budget_->limit));
  }
}

void Calls::try_servers_again() {
  for (auto& [url, endpoint] : endpoints_) {
    endpoint.try_again();
  }
}

CallStore& Calls::cache() {
  std::call_once(cache_opened_, [this] {
    // SQLite's log needs memory that its writers share, so two machines would corrupt one file.
    const std::filesystem::path folder = make_folder(cache_folder());
    const bool is_shared = is_on_network(folder) || environment_variable("SLURM_JOB_ID");
    cache_.emplace(folder / (is_shared ? fmt::format("calls.{}.sqlite", host_name()) : kCallsFile), true);
    std::random_device random;
    origin_ = fmt::format("{:08x}{:08x}", random(), random());
  });
  return *cache_;
}

std::optional<CachedReply> Calls::find_cached(const std::string& key) {
  const std::optional<std::string> body = own_ && !offline_ ? cache().find(key) : std::nullopt;
  return body ? std::optional(CachedReply{.body = *body, .origin = cache().origin_of(key)}) : std::nullopt;
}

void Calls::add_to_cache(const std::string& key, const std::string& request, const std::string& reply) {
  if (own_) {
    CallStore& store = cache();
    store.keep_from(origin_, key, request, reply);
  }
}

void Calls::count_reuse(const std::string& role) {
  const std::scoped_lock guard(reuse_mutex_);
  ++reused_[role];
}

void Calls::add_usage(const std::string& role, const Usage& usage) {
  if (own_) {
    own_->add_usage(role, usage);
  }
  if (budget_ && usage.cost) {
    budget_->spent += *usage.cost;
  } else if (budget_) {
    budget_->is_blind = true;
  }
}

std::map<std::string, Usage> Calls::usage() {
  std::map<std::string, Usage> roles = own_ ? own_->usage() : std::map<std::string, Usage>{};
  const std::scoped_lock guard(reuse_mutex_);
  for (const auto& [role, count] : reused_) {
    roles[role].reused = count;
  }
  return roles;
}

}  // namespace querist::models
