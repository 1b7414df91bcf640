#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "policies/neural/kernels/processor/rows.hpp"

namespace querist::neural {

/// The rows that a test fills and checks.
struct Rows {
  Precision precision = Precision::kFloat;
  std::int64_t count = 1;
  /// Rows before them, which exist only as address space.
  std::int64_t skipped = 0;
  /// Starts each buffer one number past a boundary of 16 bytes.
  bool is_misaligned = false;
  /// Has `compute` use the processor's code, and not the CUDA kernel's.
  bool is_on_processor = false;

  [[nodiscard]] std::int64_t all() const { return skipped + count; }
  [[nodiscard]] Rows in_fp32() const { return {Precision::kFloat, count, skipped, is_misaligned}; }
  /// Runs just enough of each grid to cover them.
  void run(const std::function<void()>& launches) const;

  template <typename Job>
  void compute(const Job& job) const {
    if (!is_on_processor) {
      run([&] { launch(job, nullptr); });
      return;
    }
    for (std::int64_t row = skipped; row < job.rows; ++row) {
      compute_row(job, row);
    }
  }
};

/// In both precisions, for the kernel and for the processor: one row, an odd count, a misaligned start, and
/// rows beyond 2^32 numbers.
std::vector<Rows> awkward_rows(std::int64_t width);

/// Memory for a kernel, which starts as NaN. It has no slack, so that ASan sees an access past its end.
class Buffer {
 public:
  Buffer(const Rows& rows, std::int64_t width);
  /// Normal numbers.
  Buffer(const Rows& rows, std::int64_t width, double spread, unsigned seed);

  [[nodiscard]] void* data() const { return start_; }
  [[nodiscard]] float* floats() const { return static_cast<float*>(data()); }
  /// Rows count from the first that is not skipped.
  [[nodiscard]] double at(std::int64_t row, std::int64_t column = 0) const;
  void set(std::int64_t row, std::int64_t column, double value);

  /// Each number may be off by one rounding to this precision, and by `slack`. NaN fails.
  void check(const std::function<double(std::int64_t row, std::int64_t column)>& exact, double slack) const;

 private:
  Rows rows_;
  std::int64_t width_;
  std::shared_ptr<void> memory_;
  void* start_;
};

/// Of one operation in fp32.
constexpr double kRounding = 0x1p-24;

}  // namespace querist::neural
