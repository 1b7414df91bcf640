#pragma once

#include "policies/neural/kernels/jobs.hpp"

// The jobs that go row by row, on the processor. Each function computes one row, whose result does not depend
// on any other.
namespace querist::neural {

/// The softmax weights overwrite the logits.
void compute_row(const FoldTileJob& job, std::int64_t row);
void compute_row(const RmsNormJob& job, std::int64_t row);
void compute_row(const RmsNormBackwardJob& job, std::int64_t row);
void compute_row(const SwigluJob& job, std::int64_t row);
void compute_row(const SwigluBackwardJob& job, std::int64_t row);
void compute_row(const RotaryJob& job, std::int64_t row);
void compute_row(const RememberJob& job, std::int64_t row);
void compute_row(const DrawJob& job, std::int64_t row);

}  // namespace querist::neural
