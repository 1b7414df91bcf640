#pragma once

#include <functional>

#include "policies/neural/model/sampler.hpp"

namespace querist::neural {

using Complete = std::function<Completion(Sampling)>;

/// Calls `work` with 0 to count - 1, each on its own thread. The sampler runs only when every unfinished
/// worker is waiting for a completion, so the batches, and with them the last digits of the logits, do not
/// depend on timing.
void in_lockstep(Sampler& sampler, std::size_t count,
                 const std::function<void(std::size_t, const Complete&)>& work);

}  // namespace querist::neural
