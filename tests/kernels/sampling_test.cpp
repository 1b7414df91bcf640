#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/kernels/buffer.hpp"

namespace querist::neural {
namespace {

Drawn draw_from(const std::vector<float>& logits, DrawRule rule, bool by_kernel) {
  Drawn drawn{.token = -7};
  Rows{.is_on_processor = !by_kernel}.compute(DrawJob{1, std::ssize(logits), logits.data(), &rule, &drawn});
  return drawn;
}

/// The chances in float64, by the usual way with a sort.
std::vector<double> nucleus_of(const std::vector<float>& logits, double temperature, double top_p) {
  std::vector<double> chances;
  std::ranges::transform(
      logits, std::back_inserter(chances),
      [&, most = std::ranges::max(logits)](double logit) { return std::exp((logit - most) / temperature); });
  const double total = std::accumulate(chances.begin(), chances.end(), 0.0);
  std::vector<std::size_t> order(logits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t token) { return logits[token]; });
  double kept = 0;
  for (const std::size_t token : order) {
    chances[token] *= top_p < 1 && kept > top_p * total ? 0 : 1;
    kept += chances[token];
  }
  std::ranges::for_each(chances, [&](double& chance) { chance /= kept; });
  return chances;
}

std::vector<float> normal_logits(std::int64_t count, double spread) {
  const Buffer numbers({}, count, spread, 5);
  return {numbers.floats(), numbers.floats() + count};
}

TEST_CASE("a lot picks the token at which the chances in float64 pass it", "[kernels]") {
  const bool by_kernel = GENERATE(false, true);
  // In a build that does not vectorise, the processor adds 9,496 weights in one chain, which rounds more.
  const double slack = by_kernel ? 1e-6 : 1e-5;
  for (const std::int64_t vocabulary : {1, 2, 17, 257, 4099, 151936}) {
    std::mt19937_64 random(static_cast<std::uint64_t>(vocabulary));
    const std::vector<float> logits = normal_logits(vocabulary, 3);
    const std::vector<double> chances = nucleus_of(logits, 0.75, 1);
    for (const std::uint64_t lot : {std::uint64_t{0}, ~std::uint64_t{0}, random(), random()}) {
      const Drawn drawn = draw_from(logits, {0.75F, 1, lot}, by_kernel);
      CAPTURE(by_kernel, vocabulary, lot, drawn.token);
      const double chance = chances.at(static_cast<std::size_t>(drawn.token));
      const double before = std::accumulate(chances.begin(), chances.begin() + drawn.token, 0.0);
      CHECK(std::ldexp(static_cast<double>(lot), -64) > before - slack);
      CHECK(std::ldexp(static_cast<double>(lot), -64) < before + chance + slack);
      CHECK(std::abs(drawn.log_probability - std::log(chance)) < 10 * slack);
    }
    CHECK(draw_from(logits, {}, by_kernel).token == std::ranges::max_element(logits) - logits.begin());
  }
}

TEST_CASE("draws keep to the nucleus, and follow its chances", "[kernels]") {
  // The nucleus of 0.7 ends among the equal logits, and takes the earlier of them.
  const std::vector<float> logits{0, -INFINITY, 1, 0, -2, 0, 2, 0, -1, 0, 0.5F};
  const std::vector<double> chances = nucleus_of(logits, 1, 0.7);
  REQUIRE((chances[0] > 0 && chances[9] == 0));
  std::mt19937_64 random(logits.size());
  constexpr int kDraws = 20000;
  std::vector<double> counts(logits.size());
  for (int turn = 0; turn < kDraws; ++turn) {
    const DrawRule rule{1, 0.7F, random()};
    const Drawn drawn = draw_from(logits, rule, false);
    ++counts.at(static_cast<std::size_t>(drawn.token));
    // The stand-in is slow, so the kernel is held to the same tokens on a few of the lots.
    if (turn < 12) {
      CHECK(draw_from(logits, rule, true).token == drawn.token);
    }
  }
  for (std::size_t token = 0; token < logits.size(); ++token) {
    CHECK(std::abs(counts[token] - (kDraws * chances[token])) <= 4 * std::sqrt(kDraws * chances[token]));
  }
}

TEST_CASE("a draw takes the first of equal logits, and refuses those that are not finite", "[kernels]") {
  const bool by_kernel = GENERATE(false, true);
  std::vector<float> logits(700, -1e30F);
  logits[333] = logits[334] = logits[699] = 1e30F;
  CHECK(draw_from(logits, {}, by_kernel).token == 333);
  CHECK(draw_from(logits, {1, 0, ~std::uint64_t{0}}, by_kernel).token == 333);
  CHECK(draw_from(logits, {1e-30F, 1, ~std::uint64_t{0}}, by_kernel).token == 699);
  for (const float fault : {NAN, INFINITY}) {
    logits[5] = fault;
    CHECK(draw_from(logits, {}, by_kernel).token < 0);
    CHECK(draw_from(logits, {1, 0.5F, 7}, by_kernel).token < 0);
  }
  CHECK(draw_from({-INFINITY, -INFINITY}, {}, by_kernel).token < 0);
}

TEST_CASE("keys and values are written to their slots, and to no other", "[kernels]") {
  for (const std::int64_t width : {3, 64}) {
    for (const Rows& rows : awkward_rows(width)) {
      const Buffer keys(rows, width, 1, 1);
      const Buffer values(rows, 3 * width, 1, 2);
      const Rows slots{rows.precision, 2 * rows.count, 0, rows.is_misaligned};
      const Buffer memory(slots, 2 * width, 0, 0);
      // The rows go backward into the odd slots.
      std::vector<std::int64_t> places;
      for (std::int64_t slot = slots.count - 1; slot > 0; slot -= 2) {
        places.push_back(slot);
      }
      rows.compute(RememberJob{rows.precision, rows.count, width, keys.data(), values.data(), width,
                               3 * width, places.data(), memory.data()});
      memory.check(
          [&](auto slot, auto at) {
            const std::int64_t row = (slots.count - 1 - slot) / 2;
            const double written = at < width ? keys.at(row, at) : values.at(row, at - width);
            return slot % 2 == 1 ? written : 0;
          },
          0);
    }
  }
}

}  // namespace
}  // namespace querist::neural
