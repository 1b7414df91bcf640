#include "tests/kernels/buffer.hpp"

#include <cuda_bf16.h>
#include <sys/mman.h>

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "tests/kernels/stand_in/grid.hpp"

namespace querist::neural {

void Rows::run(const std::function<void()>& launches) const {
  constexpr unsigned kEnough = 100;
  stand_in::with_last_blocks(skipped > 0 ? kEnough : ~0U, launches);
}

std::vector<Rows> awkward_rows(std::int64_t width) {
  std::vector<Rows> all;
  for (const Precision precision : {Precision::kFloat, Precision::kBfloat16}) {
    all.insert(all.end(), {{precision, 1}, {precision, width < 100 ? 37 : 5}, {precision, 2, 0, true}});
    if (width > 100) {
      all.push_back({precision, 2, ((std::int64_t{1} << 32U) / width) + 1});
    }
  }
  for (Rows rows : std::vector(all)) {
    rows.is_on_processor = true;
    all.push_back(rows);
  }
  return all;
}

Buffer::Buffer(const Rows& rows, std::int64_t width) : rows_(rows), width_(width) {
  const std::size_t number = rows.precision == Precision::kFloat ? sizeof(float) : sizeof(__nv_bfloat16);
  const std::size_t lead = rows.is_misaligned ? number : 0;
  const std::size_t bytes = lead + (number * static_cast<std::size_t>(rows.all() * width));
  if (rows.skipped > 0) {
    void* const mapped =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(mapped != MAP_FAILED);
    memory_.reset(mapped, [bytes](void* own) { munmap(own, bytes); });
  } else {
    memory_.reset(std::malloc(bytes), std::free);
  }
  start_ = static_cast<char*>(memory_.get()) + lead;
  for (std::int64_t at = 0; at < rows.count * width; ++at) {
    set(0, at, NAN);
  }
}

Buffer::Buffer(const Rows& rows, std::int64_t width, double spread, unsigned seed) : Buffer(rows, width) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  for (std::int64_t at = 0; at < rows.count * width; ++at) {
    set(0, at, spread * normal(random));
  }
}

double Buffer::at(std::int64_t row, std::int64_t column) const {
  const std::int64_t place = ((rows_.skipped + row) * width_) + column;
  return rows_.precision == Precision::kFloat ? floats()[place]
                                              : __bfloat162float(static_cast<__nv_bfloat16*>(start_)[place]);
}

void Buffer::set(std::int64_t row, std::int64_t column, double value) {
  const std::int64_t place = ((rows_.skipped + row) * width_) + column;
  if (rows_.precision == Precision::kFloat) {
    floats()[place] = static_cast<float>(value);
  } else {
    static_cast<__nv_bfloat16*>(start_)[place] = __float2bfloat16(static_cast<float>(value));
  }
}

void Buffer::check(const std::function<double(std::int64_t, std::int64_t)>& exact, double slack) const {
  const double rounding = rows_.precision == Precision::kFloat ? kRounding : 0x1p-8;
  std::int64_t checked = 0;
  for (; checked < rows_.count * width_; ++checked) {
    const double wanted = exact(checked / width_, checked % width_);
    const bool is_near = std::abs(at(0, checked) - wanted) <= (rounding * std::abs(wanted)) + slack;
    if (!is_near) {
      UNSCOPED_INFO("found " << at(0, checked) << " for " << wanted << ", with " << slack << " of slack");
      break;
    }
  }
  CAPTURE(rows_.precision, rows_.count, rows_.skipped, rows_.is_misaligned, width_);
  REQUIRE(checked == rows_.count * width_);
}

}  // namespace querist::neural
