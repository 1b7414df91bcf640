#include "policies/register.hpp"

#include "policies/baselines/baseline.hpp"
#include "policies/baselines/fixed_question.hpp"
#include "policies/baselines/voi.hpp"
#include "policies/llm_policy.hpp"

namespace querist {

void register_policies(Catalog<PolicyEntry>& policies) {
  policies.add(baseline_policy());
  policies.add(voi_policy());
  policies.add(fixed_question_policy());
  policies.add(llm_policy());
}

}  // namespace querist
