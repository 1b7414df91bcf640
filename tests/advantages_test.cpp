#include "policies/neural/training/advantages.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <numbers>

#include "harness/core/rewards.hpp"
#include "policies/neural/training/notices.hpp"

namespace querist::neural {
namespace {

Group group_with(const std::vector<std::optional<double>>& rewards) {
  Group group;
  for (const std::optional<double>& reward : rewards) {
    group.push_back({.calls = {{.sequence = {.tokens = {1, 2}}}}, .reward = reward});
  }
  return group;
}

std::vector<double> advantages_in(const Batch& batch) {
  std::vector<double> advantages;
  advantages.reserve(batch.credits.size());
  for (const AdvantageInputs& credit : batch.credits) {
    advantages.push_back(advantage_of(batch.signals.data(), credit, batch.weighing));
  }
  return advantages;
}

TEST_CASE("equal rewards teach nothing, though their mean is rounded") {
  for (const bool standardizes : {false, true}) {
    const std::vector<Group> groups{group_with({0.1, 0.1, 0.1}), group_with({1, std::nullopt}),
                                    group_with({std::nullopt})};
    const Batch batch = weigh(groups, {.standardizes = standardizes});
    CHECK(batch.sequences.empty());
    CHECK(batch.flat_groups == 3);
  }
}

TEST_CASE("a missing reward is in neither the baseline nor the batch") {
  const Batch batch = weigh(std::vector<Group>{group_with({1, 0, std::nullopt})}, {});
  CHECK(advantages_in(batch) == std::vector{0.5, -0.5});
  CHECK(batch.sequences.size() == 2);
}

TEST_CASE("a question's gain goes to its own turn, and the final reward to all") {
  Group group = group_with({1, 0, 0.5});
  for (std::size_t at = 0; at < 2; ++at) {
    group[at].calls.push_back({.turn = 1});
    group[at].gains = {at == 0 ? -3.0 : 5.0};
  }
  // The rewards have a spread of 0.5, and two numbers lie 1/sqrt(2) spreads from their mean.
  const double gain = 2 / std::numbers::sqrt2;
  CHECK_THAT(advantages_in(weigh(std::vector<Group>{group}, {.standardizes = true, .gain_weight = 2})),
             Catch::Matchers::Approx(std::vector<double>{1 - gain, 1, -1 + gain, -1, 0}).margin(1e-3));
}

TEST_CASE("a floor under the spread keeps a nearly flat group small, and leaves a wide one alone") {
  Group narrow = group_with({0.51, 0.49, 0.5});
  narrow[0].gains = {0.02};
  narrow[1].gains = {-0.02};
  const std::vector<Group> groups{narrow, group_with({1, 0, 0.5})};
  const Batch batch =
      weigh(groups, {.standardizes = true, .gain_weight = 1, .min_reward_std = 0.1, .min_gain_std = 1});
  CHECK_THAT(advantages_in(batch),
             Catch::Matchers::Approx(std::vector<double>{0.12, -0.12, 0, 1, -1, 0}).margin(1e-3));
}

TEST_CASE("every rollout's advantages are kept, those of missing episodes and flat groups too") {
  const Batch batch = weigh(std::vector<Group>{group_with({1, std::nullopt, 0}), group_with({1, 1})}, {});
  CHECK(batch.advantages == std::vector<std::vector<double>>{{0.5}, {}, {-0.5}, {0}, {0}});
}

TEST_CASE("flat groups are noticed over the last ten steps, and over fewer at the end") {
  std::vector<checkpoints::LogRecord> log;
  const auto add = [&](std::size_t steps, double share) {
    for (std::size_t step = 0; step < steps; ++step) {
      log.push_back({.step = log.size() + 1, .phase = "reinforcement", .values = {{"flat_groups", share}}});
    }
  };
  add(4, 1);
  CHECK_FALSE(flat_groups_notice(log, false));
  CHECK(flat_groups_notice(log, true));
  add(20, 0.5);
  CHECK_FALSE(flat_groups_notice(log, true));
  add(4, 1);
  CHECK(flat_groups_notice(log, false).value_or("").starts_with("70% of the groups in steps 19 to 28"));
}

TEST_CASE("the ambiguity bonus pays for asking where it is needed, and charges where it is not") {
  const std::vector<Exchange> asked{{.question = "Which?", .reply = "That."}};
  CHECK(ambiguity_bonus({.ambiguous = true, .dialogue = asked}) == 1);
  CHECK(ambiguity_bonus({.ambiguous = false, .dialogue = asked}) == -1);
  CHECK(ambiguity_bonus({.ambiguous = true}) == 0);
  CHECK(ambiguity_bonus({.dialogue = asked}) == 0);
  CHECK(ambiguity_bonus({.ambiguous = true, .dialogue = asked, .status = Status::kPolicyError}) == 0);
  CHECK(ambiguity_bonus({.ambiguous = false, .dialogue = asked, .status = Status::kPolicyError}) == -1);
}

}  // namespace
}  // namespace querist::neural
