#pragma once

#include "policies/baselines/plan.hpp"

// Value of information: ask what is expected to add most to recovery, until that is less than `cost`.
namespace querist {

PolicyEntry voi_policy();

namespace baseline {

Strategy weigh_entries(const std::vector<Example>& examples, double cost);
Strategy weigh_details(const std::vector<Example>& examples, double cost);

}  // namespace baseline
}  // namespace querist
