#pragma once

#include "harness/core/policy.hpp"

namespace querist {

void register_policies(Catalog<PolicyEntry>& policies);

}  // namespace querist
