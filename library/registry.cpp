#include <fmt/format.h>

#include <algorithm>

#include "library/built_in.hpp"
#include "library/registry_state.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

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
  // Either type of outage leaves the episode missing. As a policy's own failure, it would score 0.
  const auto act = [own = policy.act](const plugin::Turn& turn) {
    try {
      return own(turn);
    } catch (const Outage& outage) {
      throw plugin::Outage(outage.what());
    }
  };
  state_->functions[name] = [act, name, revision = std::string(policy.revision),
                             concurrency = policy.concurrency](const std::string& message) {
    return plugin::respond({.act = act, .name = name, .revision = revision, .concurrency = concurrency},
                           message);
  };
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
