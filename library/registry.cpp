#include <fmt/format.h>

#include <algorithm>

#include "harness/core/slots.hpp"
#include "library/built_in.hpp"
#include "library/registry_state.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// The registry's one copy of a user's function. Its state lasts from turn to turn, and its concurrency holds
/// across runs.
class AddedPolicy {
 public:
  explicit AddedPolicy(const plugin::Policy& policy)
      : act_(policy.act), name_(policy.name), revision_(policy.revision), concurrency_(policy.concurrency) {
    slots_.add(0, concurrency_);
  }

  std::string respond(const std::string& message) {
    const Slots::Claim slot(slots_);
    return plugin::respond({.act = [this](const plugin::Turn& turn) { return act(turn); },
                            .name = name_,
                            .revision = revision_,
                            .concurrency = concurrency_},
                           message);
  }

 private:
  /// These two errors leave the episode missing. As a policy's own failure, they would score 0.
  [[nodiscard]] plugin::Move act(const plugin::Turn& turn) const {
    try {
      return act_(turn);
    } catch (const Outage& outage) {
      throw plugin::Outage(outage.what());
    } catch (const Interrupted& cause) {
      throw plugin::Outage(cause.what());
    }
  }

  std::function<plugin::Move(const plugin::Turn&)> act_;
  std::string name_;
  std::string revision_;
  int concurrency_;
  Slots slots_;
};

template <typename Entry>
Strings plain_names(const Catalog<Entry>& catalog) {
  Strings names;
  for (const Entry& entry : catalog.entries()) {
    if (entry.listing.argument.empty()) {
      names.push_back(entry.listing.name);
    }
  }
  return names;
}

}  // namespace

Registry::Registry() : state_(std::make_unique<State>()) {
  state_->catalogs = built_in_catalogs([&functions = state_->functions](const std::string& name) {
    if (!functions.contains(name)) {
      throw InputError(fmt::format("no policy of the name {} was added to the registry", quote(name)));
    }
    return functions.at(name);
  });
}

Registry::Registry(Registry&& other) noexcept = default;
Registry& Registry::operator=(Registry&& other) noexcept = default;
Registry::~Registry() = default;

void Registry::add_policy(const plugin::Policy& policy) {
  const std::string name(policy.name);
  if (!policy.act || name.empty() || contains(name, ":") || policy.concurrency < 1) {
    throw InputError("a policy needs a function, a name without a colon, and a concurrency of 1 or more");
  }
  if (std::ranges::count(policies(), name) > 0) {
    throw InputError(fmt::format("the registry has a policy of the name {} already", quote(name)));
  }
  state_->functions[name] = std::bind_front(&AddedPolicy::respond, std::make_shared<AddedPolicy>(policy));
}

Strings Registry::suites() const { return plain_names(state_->catalogs.suites); }

Strings Registry::policies() const {
  Strings names = plain_names(state_->catalogs.players);
  for (const auto& [name, handler] : state_->functions) {
    names.push_back(name);
  }
  return names;
}

}  // namespace querist
