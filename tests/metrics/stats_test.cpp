// Expected values are from R: clubSandwich 0.5.8, conf_int(lm(y ~ 1), vcov = "CR2", cluster = g).
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <cmath>

#include "harness/core/random.hpp"
#include "harness/io/csv.hpp"
#include "metrics/stats/clustered.hpp"
#include "metrics/stats/confusion.hpp"
#include "metrics/stats/paired.hpp"
#include "metrics/stats/regression.hpp"
#include "tests/support.hpp"

namespace querist {
namespace {

using Catch::Approx;

Estimate mean_of(const std::vector<std::vector<double>>& groups) {
  std::vector<ClusterSum> clusters;
  for (const std::vector<double>& group : groups) {
    clusters.emplace_back();
    for (const double value : group) {
      clusters.back().add(std::vector{value});
    }
  }
  return clustered_mean(clusters);
}

void check_error(const Estimate& estimate, const Uncertainty& expected) {
  const Uncertainty error = estimate.uncertainty.value_or(Uncertainty{});
  CHECK(std::abs(error.se - expected.se) < 1e-10);
  CHECK(std::abs(error.df - expected.df) < 1e-8);
  CHECK(std::abs(error.low - expected.low) < 1e-10);
  CHECK(std::abs(error.high - expected.high) < 1e-10);
}

}  // namespace

TEST_CASE("CR2 on uneven clusters equals clubSandwich") {
  const Estimate estimate = mean_of({{1, 0, 1, 1, 0.5, 0, 0}, {1, 0.25}, {1}, {1, 0, 0.75}, {1}});
  CHECK(estimate.value == Approx(0.607142857142857));
  check_error(estimate, {0.086466909565109, 2.35614702154626, 0.284124603387526, 0.930161110898188});
}

TEST_CASE("CR2 on Petersen's data equals clubSandwich", "[data]") {
  std::vector<std::vector<double>> by_firm(500);
  std::vector<std::vector<double>> by_root_of_firm(22);
  constexpr std::array<std::string_view, 2> kColumns{"firm", "y"};
  for_each_csv_row(read_document(test::real_data("petersen/PetersenCL.csv")), kColumns, [&](const Row& row) {
    by_firm.at(static_cast<std::size_t>(row.integer(0)) - 1).push_back(row.number(1));
    by_root_of_firm.at(static_cast<std::size_t>(std::sqrt(row.number(0))) - 1).push_back(row.number(1));
  });
  check_error(mean_of(by_firm), {0.0759025668214822, 499, -0.113889894849783, 0.184366112921363});
  check_error(mean_of(by_root_of_firm),
              {0.0688202342019115, 16.2746204889332, -0.110454447631861, 0.180930665703441});
}

TEST_CASE("One cluster has no error, not an error of 0") {
  CHECK_FALSE(mean_of({{1, 0, 1}}).uncertainty.has_value());
}

TEST_CASE("Decision scores follow their definitions") {
  const std::vector<double> cells{6, 2, 4, 8};
  CHECK(positive_precision(cells) == Approx(6.0 / 8));
  CHECK(positive_f1(cells) == Approx(12.0 / 18));
  CHECK(macro_precision(cells) == Approx(((6.0 / 8) + (8.0 / 12)) / 2));
  CHECK(macro_recall(cells) == Approx((0.6 + 0.8) / 2));
  CHECK(macro_f1(cells) == Approx(((12.0 / 18) + (16.0 / 22)) / 2));
  CHECK(positive_f1(confusion(false, false)) == 0);
}

TEST_CASE("The interval of a pooled F1 covers the truth about 95% of the time") {
  // Half of the clusters find every need and half find two in five; all raise a false alarm one time in five.
  const double truth = positive_f1(std::vector{0.5 * 0.7, 0.5 * 0.2, 0.5 * 0.3, 0.5 * 0.8});
  Random random("coverage");
  int covered = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<ClusterSum> clusters(40);
    for (ClusterSum& cluster : clusters) {
      const double recall = random.below(2) == 0 ? 1 : 0.4;
      for (std::size_t left = 1 + random.below(12); left > 0; --left) {
        const bool need = random.below(2) == 0;
        cluster.add(confusion(random.uniform() < (need ? recall : 0.2), need));
      }
    }
    const Uncertainty error = clustered_formula(clusters, positive_f1).uncertainty.value_or(Uncertainty{});
    covered += error.low <= truth && truth <= error.high ? 1 : 0;
  }
  CHECK(covered >= 925);
  CHECK(covered <= 975);
}

TEST_CASE("Holm's and Benjamini and Hochberg's adjustments equal R's p.adjust") {
  const std::vector raw{0.01, 0.04, 0.03, 0.6, 0.03, 0.002};
  CHECK_THAT(holm(raw), Catch::Matchers::Approx(std::vector{0.05, 0.12, 0.12, 0.6, 0.12, 0.012}));
  CHECK_THAT(benjamini_hochberg(raw),
             Catch::Matchers::Approx(std::vector{0.03, 0.048, 0.045, 0.6, 0.045, 0.012}));
}

TEST_CASE("CR2 with crossed effects equals clubSandwich") {
  const Factor rows{.codes = {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3}, .levels = 4};
  const Factor columns{.codes = {0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1}, .levels = 3};
  const Regression regression(
      {.outcome = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5},
       .regressors = {.rows = 11, .columns = 1, .values = {2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4}},
       .names = {"x"},
       .effects = {rows, columns},
       .clusters = {rows}},
      {});
  const LinearEstimate slope = regression.estimate(std::vector<std::vector<double>>{{1}}).front();
  CHECK(slope.se == Approx(0.197747111825));
  CHECK(slope.df == Approx(1.99594807938));
}

TEST_CASE("Jitter does not pass for evidence that large losses are rare") {
  std::vector<ClusterSum> tasks(30, {.count = 1, .sums = {0.006}});
  std::fill_n(tasks.begin(), 15, ClusterSum{.count = 1, .sums = {-0.006}});
  // Clopper and Pearson's bound for no event in 30.
  CHECK(mean_difference(tasks, {}).inference.low == Approx(-0.1157).margin(0.003));
}

}  // namespace querist
