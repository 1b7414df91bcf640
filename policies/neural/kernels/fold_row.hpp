#pragma once

#include "policies/neural/kernels/jobs.hpp"

namespace querist::neural {

/// Computes one row of the job, on the processor. The softmax weights overwrite the logits.
void fold_row(const FoldTileJob& job, std::int64_t row);

}  // namespace querist::neural
