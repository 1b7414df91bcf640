#include "policies/register.hpp"

#include "policies/baselines/baseline.hpp"
#include "policies/baselines/voi.hpp"
#include "policies/llm_policy.hpp"

namespace querist {

void register_policies(Catalog<PolicyEntry>& policies) {
  policies.add(baseline_policy());
  policies.add(voi_policy());
  policies.add(llm_policy());
}

}  // namespace querist
