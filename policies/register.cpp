#include "policies/register.hpp"

#include "policies/baselines/baseline.hpp"
#include "policies/baselines/voi.hpp"

namespace querist {

void register_policies(Catalog<PolicyEntry>& policies) {
  policies.add(baseline_policy());
  policies.add(voi_policy());
}

}  // namespace querist
