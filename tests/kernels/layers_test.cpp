#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <complex>

#include "tests/kernels/buffer.hpp"

// Gradients are held against central differences of the float64 function.
namespace querist::neural {
namespace {

double slope_at(double value, const std::function<double(double)>& function) {
  const double step = 1e-6 * std::max(1.0, std::abs(value));
  return (function(value + step) - function(value - step)) / (2 * step);
}

void check_norm(const Rows& rows, std::int64_t width, bool adds, double spread) {
  constexpr float kEpsilon = 1e-2F;
  const Buffer input(rows, width, spread, 1);
  const Buffer residual(rows, width, spread, 2);
  const Buffer weight({rows.precision, 1, 0, rows.is_misaligned}, width, 1, 3);
  const Buffer by_normed(rows, width, 1, 4);
  const Buffer by_sum(rows, width, 1, 5);
  const Buffer sum(rows, width);
  const Buffer normed(rows, width);
  const Buffer scales(rows.in_fp32(), 1);
  const Buffer gradient(rows, width);
  const Buffer& seen = adds ? sum : input;
  rows.compute(RmsNormJob{rows.precision, rows.all(), width, kEpsilon, input.data(), weight.data(),
                          adds ? residual.data() : nullptr, adds ? sum.data() : nullptr, normed.data(),
                          scales.floats()});
  rows.compute(RmsNormBackwardJob{rows.precision, rows.all(), width, seen.data(), weight.data(),
                                  scales.floats(), by_normed.data(), adds ? by_sum.data() : nullptr,
                                  gradient.data()});
  if (adds) {
    sum.check([&](auto row, auto at) { return input.at(row, at) + residual.at(row, at); }, 0);
  }

  std::vector<double> squares(static_cast<std::size_t>(rows.count));
  std::vector<double> products = squares;
  for (std::int64_t at = 0; at < rows.count * width; ++at) {
    squares[static_cast<std::size_t>(at / width)] += std::pow(seen.at(0, at), 2);
    products[static_cast<std::size_t>(at / width)] +=
        seen.at(0, at) * weight.at(0, at % width) * by_normed.at(0, at);
  }
  const auto root = [&](std::int64_t row, double more) {
    return std::sqrt(((squares[static_cast<std::size_t>(row)] + more) / static_cast<double>(width)) +
                     kEpsilon);
  };
  // In a build that does not vectorise, the processor adds a row up in one chain, which rounds more.
  const double rounding = rows.is_on_processor ? 4 * kRounding : kRounding;
  normed.check([&](auto row, auto at) { return seen.at(row, at) * weight.at(0, at) / root(row, 0); },
               64 * rounding);
  gradient.check(
      [&](auto row, auto at) {
        const double own = seen.at(row, at);
        const auto loss = [&](double value) {
          return (products[static_cast<std::size_t>(row)] +
                  ((value - own) * weight.at(0, at) * by_normed.at(row, at))) /
                 root(row, (value * value) - (own * own));
        };
        return slope_at(own, loss) + (adds ? by_sum.at(row, at) : 0);
      },
      256 * rounding);
}

TEST_CASE("RMSNorm and its gradient are those of float64", "[kernels]") {
  for (const std::int64_t width : {1, 7, 24, 33, 128, 896, 1031, 4104}) {
    for (const Rows& rows : awkward_rows(width)) {
      check_norm(rows, width, false, 1);
      check_norm(rows, width, true, 1);
    }
  }
  check_norm({Precision::kBfloat16, 3}, 72, true, 1e15);
  check_norm({Precision::kFloat, 3}, 72, true, 0);
}

void check_swiglu(const Rows& rows, std::int64_t width, double spread) {
  const Buffer gate_up(rows, 2 * width, spread, 1);
  const Buffer by_out(rows, width, 1, 2);
  const Buffer out(rows, width);
  const Buffer gradient(rows, 2 * width);
  rows.compute(SwigluJob{rows.precision, rows.all(), width, gate_up.data(), out.data()});
  rows.compute(
      SwigluBackwardJob{rows.precision, rows.all(), width, gate_up.data(), by_out.data(), gradient.data()});
  const auto silu = [](double gate) { return gate * (1 + std::tanh(gate / 2)) / 2; };
  out.check([&](auto row, auto at) { return silu(gate_up.at(row, at)) * gate_up.at(row, width + at); },
            32 * kRounding * spread * spread);
  gradient.check(
      [&](auto row, auto at) {
        const double gate = gate_up.at(row, at % width);
        return by_out.at(row, at % width) *
               (at < width ? slope_at(gate, silu) * gate_up.at(row, width + at) : silu(gate));
      },
      64 * kRounding * spread);
}

TEST_CASE("SwiGLU and its gradient are those of float64", "[kernels]") {
  for (const std::int64_t width : {1, 12, 257, 1096}) {
    for (const Rows& rows : awkward_rows(width)) {
      check_swiglu(rows, width, 2);
    }
  }
  check_swiglu({Precision::kFloat, 9}, 40, 1000);
}

void check_rotary(const Rows& rows, std::int64_t heads, std::int64_t half, std::int64_t gap) {
  const std::int64_t width = heads * 2 * half;
  const Buffer input(rows, width + gap, 1, 1);
  const Buffer cosines(rows, 2 * half, 0.5, 2);
  const Buffer sines(rows, 2 * half, 0.5, 3);
  for (const bool is_backward : {false, true}) {
    const Buffer out(rows, width);
    rows.compute(RotaryJob{rows.precision, rows.all(), heads, half, input.data(), width + gap, cosines.data(),
                           sines.data(), is_backward, out.data()});
    out.check(
        [&](auto row, auto at) {
          const bool is_second = at / half % 2 == 1;
          const std::int64_t first = is_second ? at - half : at;
          const std::complex<double> turn(cosines.at(row, half + (at % half)),
                                          sines.at(row, half + (at % half)));
          const std::complex<double> turned =
              std::complex(input.at(row, first), input.at(row, first + half)) *
              (is_backward ? std::conj(turn) : turn);
          return is_second ? turned.imag() : turned.real();
        },
        8 * kRounding);
  }
}

TEST_CASE("the rotary embedding and its transpose are complex products", "[kernels]") {
  for (const auto& [heads, half, gap] :
       std::vector<std::array<std::int64_t, 3>>{{1, 1, 0}, {3, 8, 16}, {3, 8, 1}, {7, 64, 256}, {2, 65, 0}}) {
    for (const Rows& rows : awkward_rows(2 * half)) {
      check_rotary(rows, heads, half, gap);
    }
  }
}

}  // namespace
}  // namespace querist::neural
