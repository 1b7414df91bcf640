#include "policies/register.hpp"

#include "policies/baselines/baseline.hpp"

namespace querist {

void register_policies(Catalog<PolicyEntry>& policies) { policies.add(baseline_policy()); }

}  // namespace querist
