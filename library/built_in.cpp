#include "library/built_in.hpp"

#include "harness/plugin/plugins.hpp"
#include "policies/register.hpp"
#include "simulators/register.hpp"
#include "suites/register.hpp"

namespace querist {

Catalogs built_in_catalogs(FindFunction find_function) {
  Catalogs catalogs;
  Catalog<PolicyEntry> policies("policy");
  register_policies(policies);
  for (const PolicyEntry& policy : policies.entries()) {
    catalogs.players.add(as_player(policy));
  }
  register_suites(catalogs);
  catalogs.players.add(exec_player());
  catalogs.players.add(native_player());
  catalogs.players.add(function_player(std::move(find_function)));
  register_simulators(catalogs);
  return catalogs;
}

}  // namespace querist
