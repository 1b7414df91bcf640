#include "cli/registry.hpp"

#include "harness/plugin/plugins.hpp"
#include "policies/register.hpp"
#include "suites/register.hpp"

namespace querist {

Registry::Registry() {
  Catalog<PolicyEntry> policies("policy");
  register_policies(policies);
  for (const PolicyEntry& policy : policies.entries()) {
    players.add(blindfold(policy));
  }
  register_suites(suites, players);
  players.add(exec_player());
  players.add(native_player());
  register_simulators(simulators);
}

}  // namespace querist
