#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <numbers>

#include "tests/kernels/buffer.hpp"

namespace querist::neural {
namespace {

TEST_CASE("the kernel centres each stream within its group", "[kernels]") {
  // Rewards of spread 0.5, equal ones, a lone one, and two gains that lie 1/sqrt(2) spreads from their mean.
  const std::vector<double> signals{1e6 + 1, 1e6, 1e6 + 0.5, 0.1, 0.1, 0.1, 7, -3, 5};
  const std::vector<AdvantageInputs> credits{
      {{0, 3, 0}, {7, 9, 7}}, {{0, 3, 1}, {7, 9, 8}}, {{0, 3, 0}}, {{3, 6, 4}}, {{6, 7, 6}}};
  for (const bool standardizes : {false, true}) {
    const Buffer advantages({.count = 5}, 1);
    launch(AdvantageJob{5, signals.data(), credits.data(), {standardizes, 2}, advantages.floats()}, nullptr);
    const double reward = standardizes ? 0.5 / 0.5001 : 0.5;
    const double gain = 2 * 4 / ((4 * std::numbers::sqrt2) + 1e-4);
    const std::vector<double> exact{reward - gain, gain - reward, reward, 0, 0};
    advantages.check([&](auto row, auto) { return exact[static_cast<std::size_t>(row)]; }, 0);
  }
}

void check_loss(const Rows& rows, bool has_ratio, float clip, float kl_weight, float cap = 0) {
  const std::vector<float> advantages{1.5F, -0.75F, 0};
  Buffer own(rows, 1, 0.3, 1);
  const Buffer sampled(rows, 1, 0.3, 2);
  const Buffer anchor(rows, 1, 0.3, 3);
  const Buffer drawn(rows, 1, 0.5, 4);
  const Buffer places(rows, 2, 0, 0);
  auto* const sequences = static_cast<std::int64_t*>(places.data());
  const auto sequence_of = [](std::int64_t row) { return (row % 4) - 1; };
  for (std::int64_t row = 0; row < rows.count; ++row) {
    sequences[rows.skipped + row] = sequence_of(row);
    own.set(row, 0, sequence_of(row) < 0 ? NAN : own.at(row));
  }
  const Buffer losses(rows, 1);
  const Buffer divergences(rows, 1);
  const Buffer slopes(rows, 1);
  rows.run([&] {
    launch(PolicyLossJob{rows.all(), own.floats(), sequences, advantages.data(),
                         has_ratio ? sampled.floats() : nullptr, kl_weight > 0 ? anchor.floats() : nullptr,
                         clip, kl_weight, losses.floats(), divergences.floats(), slopes.floats(), nullptr,
                         cap > 0 ? drawn.floats() : nullptr, cap},
           nullptr);
  });

  const auto divergence = [&](std::int64_t row, double shift) {
    const double odds = std::exp(anchor.at(row) - own.at(row) - shift);
    return sequence_of(row) >= 0 && kl_weight > 0 ? odds - std::log(odds) - 1 : 0;
  };
  const auto loss = [&](std::int64_t row, double shift) {
    if (sequence_of(row) < 0) {
      return 0.0;
    }
    const double advantage = advantages[static_cast<std::size_t>(sequence_of(row))];
    const double paid = has_ratio ? std::exp(own.at(row) + shift - sampled.at(row)) : own.at(row) + shift;
    const double held = clip > 0 ? std::clamp(paid, 1.0 - clip, 1.0 + clip) : paid;
    const double ratio = std::exp((has_ratio ? sampled : own).at(row) - drawn.at(row));
    const double weight = cap > 0 ? std::min<double>(ratio, cap) : 1;
    return (kl_weight * divergence(row, shift)) - (weight * std::min(paid * advantage, held * advantage));
  };
  losses.check([&](auto row, auto) { return loss(row, 0); }, 32 * kRounding);
  divergences.check([&](auto row, auto) { return divergence(row, 0); }, 32 * kRounding);
  slopes.check([&](auto row, auto) { return (loss(row, 1e-7) - loss(row, -1e-7)) / 2e-7; }, 32 * kRounding);
}

TEST_CASE("the policy loss and its gradient are those of float64, and 0 where masked", "[kernels]") {
  for (const Rows& rows :
       {Rows{.count = 1}, Rows{.count = 777}, Rows{.count = 41, .skipped = std::int64_t{1} << 32U}}) {
    check_loss(rows, false, 0, 0);
    check_loss(rows, true, 0, 0);
    check_loss(rows, true, 0.2F, 0);
    check_loss(rows, true, 0.2F, 0.3F);
    check_loss(rows, false, 0, 0.3F, 1.5F);
    check_loss(rows, true, 0.2F, 0.3F, 1.5F);
  }
}

TEST_CASE("one launch of AdamW updates pieces of any size and alignment", "[kernels]") {
  struct Tensor {
    Buffer gradient;
    Buffer parameter;
    Buffer mean;
    Buffer square;
  };
  const auto tensor_of = [](std::int64_t size, bool is_misaligned) {
    Tensor tensor{
        {{.is_misaligned = is_misaligned}, size, 1, 1}, {{}, size, 1, 2}, {{}, size, 1, 3}, {{}, size, 1, 4}};
    for (std::int64_t at = 0; at < size; ++at) {
      tensor.square.set(0, at, 0.01 + std::abs(tensor.square.at(0, at)));
    }
    return tensor;
  };
  std::vector<Tensor> tensors;
  std::vector<Piece> pieces;
  for (const std::int64_t size : std::vector<std::int64_t>{1, 3, 4, 1027, 1032, Piece::kMostSize}) {
    const Tensor& own = tensors.emplace_back(tensor_of(size, size == 1032));
    pieces.push_back(
        {size, own.gradient.floats(), own.parameter.floats(), own.mean.floats(), own.square.floats()});
  }
  const Buffer sums({.count = std::ssize(pieces)}, 1);
  launch(GradientSquaresJob{std::ssize(pieces), pieces.data(), sums.floats()}, nullptr);
  launch(AdamwJob{std::ssize(pieces), pieces.data(), 0.5F, 0.75F, 0.125F, 0.25F, 0.1F, 0.001F, 1e-8F},
         nullptr);

  for (std::size_t number = 0; number < pieces.size(); ++number) {
    const Tensor old = tensor_of(pieces[number].size, false);
    double squares = 0;
    for (std::int64_t at = 0; at < pieces[number].size; ++at) {
      squares += std::pow(old.gradient.at(0, at), 2);
    }
    CHECK(std::abs(sums.floats()[number] - squares) <= 16 * kRounding * squares);
    const auto mean = [&](auto, auto at) {
      return (0.9 * old.mean.at(0, at)) + (0.1 * old.gradient.at(0, at) / 2);
    };
    const auto square = [&](auto, auto at) {
      return (0.999 * old.square.at(0, at)) + (0.001 * std::pow(old.gradient.at(0, at) / 2, 2));
    };
    tensors[number].mean.check(mean, 8 * kRounding);
    tensors[number].square.check(square, 8 * kRounding);
    tensors[number].parameter.check(
        [&](auto, auto at) {
          return (0.75 * old.parameter.at(0, at)) -
                 (0.125 * mean(0, at) / ((4 * std::sqrt(square(0, at))) + 1e-8));
        },
        8 * kRounding);
  }
}

}  // namespace
}  // namespace querist::neural
