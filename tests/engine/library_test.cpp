#include <fmt/format.h>

#include <atomic>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <querist/querist.hpp>

#include "harness/io/document.hpp"
#include "metrics/text/unicode.hpp"
#include "tests/support.hpp"

namespace querist {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Four questions, and a registry with a policy that asks only where it must, and always answers Paris.
struct Capitals {
  Capitals() {
    registry.add_policy({.act = guess, .name = "guess"});
    std::string lines;
    for (const auto& [country, capital] :
         {std::pair{"France", "Paris"}, {"Italy", "Rome"}, {"Spain", "Madrid"}, {"Peru", "Lima"}}) {
      lines +=
          fmt::format(R"({{"kind":"answer","id":"{0}","request":"The capital of {0}?","answers":["{1}"]}})",
                      country, capital) +
          "\n";
    }
    data = scratch.write("tasks.jsonl", lines);
  }

  /// The run goes into a folder of the policy's name.
  RunOptions options(const std::string& policy) {
    return {.suite = "custom",
            .policy = policy,
            .out = scratch.path() / policy,
            .data = data,
            .user = "scripted",
            .judge = "lexical",
            .listener = {.on_warning = [this](const std::string& warning) { warnings.push_back(warning); }}};
  }

  test::Scratch scratch;
  std::string data;
  Registry registry;
  std::atomic<int> turns = 0;
  Strings warnings;
  std::function<plugin::Move(const plugin::Turn&)> guess = [this](const plugin::Turn& turn) {
    ++turns;
    return turn.must_ask ? plugin::ask("Which?") : plugin::answer("Paris");
  };
};

}  // namespace

TEST_CASE("A registered function is played, scored, stored and verified") {
  Capitals capitals;
  const RunReport report = run(capitals.registry, capitals.options("guess"));
  // It answers Paris, which is right for one task of four.
  CHECK(report.metrics.at("em").value == 0.25);
  CHECK(report.metrics.at("em").se == Catch::Approx(0.25));
  CHECK((report.headline == "f1" && report.score() == 0.25 && report.episodes == 4 &&
         report.policy_errors == 0));
  CHECK(contains(read_bytes(report.folder / "manifest.json"), R"("policy": "function:guess")"));

  // A registry without the function verifies its run too.
  CHECK(verify(Registry(), report.folder).at(0).is_consistent());
  capitals.scratch.write("guess/episodes.jsonl",
                         replace_all(read_bytes(report.folder / "episodes.jsonl"), "Paris", "Rome"));
  CHECK_FALSE(verify(Registry(), report.folder).at(0).is_consistent());
}

TEST_CASE("A function's stored work is reused only with a revision, or when that is asked for") {
  Capitals capitals;
  RunOptions options = capitals.options("guess");
  run(capitals.registry, options);
  CHECK_THROWS_WITH(run(capitals.registry, options), ContainsSubstring("holds earlier work"));
  options.resume = true;
  run(capitals.registry, options);
  CHECK(capitals.turns == 4);
  options.overwrite = true;
  CHECK_THROWS_AS(run(capitals.registry, options), InputError);
  options.resume = false;
  run(capitals.registry, options);
  CHECK(capitals.turns == 8);

  capitals.registry.add_policy({.act = capitals.guess, .name = "known", .revision = "1"});
  run(capitals.registry, capitals.options("known"));
  run(capitals.registry, capitals.options("known"));
  CHECK(capitals.turns == 12);
  CHECK_THAT(capitals.warnings.back(), ContainsSubstring("known: resuming; 4 of 4 episodes are recorded"));
}

TEST_CASE("A function keeps its own state from turn to turn") {
  Capitals capitals;
  const auto in_order = [next = std::size_t{0}](const plugin::Turn&) mutable {
    return plugin::answer(Strings{"Paris", "Rome", "Madrid", "Lima"}.at(next++));
  };
  capitals.registry.add_policy({.act = in_order, .name = "counting"});
  CHECK(run(capitals.registry, capitals.options("counting")).score() == 1);
}

TEST_CASE("A function's own failure scores 0, and an outage of any type gives no score") {
  Capitals capitals;
  const auto add_failing = [&](const std::string& name, const auto& failure) {
    capitals.registry.add_policy({.act =
                                      [failure](const plugin::Turn& turn) {
                                        return contains(turn.request, "Spain") ? throw failure
                                                                               : plugin::answer("Paris");
                                      },
                                  .name = name});
  };
  add_failing("faulty", std::logic_error("no"));
  add_failing("down", Outage("no"));
  add_failing("offline", plugin::Outage("no"));
  add_failing("stopped", Interrupted("no"));
  const RunReport report = run(capitals.registry, capitals.options("faulty"));
  CHECK((report.policy_errors == 1 && report.score() == 0.25));
  CHECK_THAT(capitals.warnings.at(0), ContainsSubstring("some episodes failed"));
  for (const char* name : {"down", "offline", "stopped"}) {
    CHECK_THROWS_AS(run(capitals.registry, capitals.options(name)), Outage);
    CHECK(verify(capitals.registry, capitals.scratch.path() / name).at(0).missing == 1);
  }
}

TEST_CASE("A listener can stop a run, which then resumes where it was") {
  Capitals capitals;
  RunOptions options = capitals.options("guess");
  std::vector<std::pair<std::size_t, std::size_t>> steps;
  options.listener.on_progress = [&](std::size_t done, std::size_t total) {
    steps.emplace_back(done, total);
    if (done == 3) {
      throw Interrupted("enough");
    }
  };
  CHECK_THROWS_WITH(run(capitals.registry, options), "enough");
  options.resume = true;
  CHECK(run(capitals.registry, options).score() == 0.25);
  CHECK(capitals.turns == 4);
  CHECK(steps == decltype(steps){{1, 4}, {2, 4}, {3, 4}, {1, 1}});
}

TEST_CASE("An experiment file runs as a grid, whose runs can be rescored and compared") {
  Capitals capitals;
  const std::string file = capitals.scratch.write("grid.toml", R"(policy = ["oracle", "function:guess"])");
  RunOptions options = capitals.options("grid");
  options.policy.clear();
  options.ask = "fixed";
  const std::vector<RunReport> runs = run_experiment(capitals.registry, file, options);
  REQUIRE(runs.size() == 2);

  const CompareReport gate =
      compare(capitals.registry, runs[0].folder, runs[1].folder, {.metrics = {"em"}, .margin = 0.9});
  const MetricChange& change = gate.comparisons.at(0);
  CHECK((change.base == 1 && change.candidate == 0.25 && change.n == 4 && change.margin == 0.9));
  CHECK((change.ci->low < -0.75 && change.ci->high > -0.75));

  RescoreOptions dearer{.options = {{"suite.question_cost", "0.5"}}};
  CHECK_THROWS_WITH(rescore(capitals.registry, runs[1].folder, dearer),
                    ContainsSubstring("makes another run"));
  dearer.out = capitals.scratch.path() / "dearer";
  // Each episode asked once.
  CHECK(rescore(capitals.registry, runs[1].folder, dearer).at(0).metrics.at("utility").value == 0.25 - 0.5);
  CHECK_THROWS_WITH(rescore(capitals.registry, runs[1].folder, {.roles = {{"user", "semantic"}}}),
                    ContainsSubstring("no role that only scores"));
}

TEST_CASE("The library refuses bad options before it writes anything") {
  Capitals capitals;
  const auto refusal = [&](const std::function<void(RunOptions&)>& spoil, const std::string& cause) {
    RunOptions options = capitals.options("guess");
    spoil(options);
    CHECK_THROWS_WITH(run(capitals.registry, options), ContainsSubstring(cause));
    CHECK_FALSE(std::filesystem::exists(capitals.scratch.path() / "guess"));
  };
  refusal([](RunOptions& options) { options.policy = "gues"; }, "oracle, guess");
  refusal([](RunOptions& options) { options.policy = "function:other"; }, "no policy of the name");
  refusal([](RunOptions& options) { options.policy.clear(); }, "--policy is required");
  refusal([](RunOptions& options) { options.out.clear(); }, "--out is required");
  refusal([](RunOptions& options) { options.flags["referee"] = "x"; }, "choose from: reference");
  refusal([](RunOptions& options) { options.limit = 0; }, "--limit must be");
  refusal([](RunOptions& options) { options.threads = -1; }, "threads");
  for (const char* name : {"guess", "oracle", "", "a:b"}) {
    CHECK_THROWS_AS(capitals.registry.add_policy({.act = capitals.guess, .name = name}), InputError);
  }
  CHECK(capitals.registry.policies() == Strings{"baseline", "voi", "fixed_question", "oracle", "guess"});
}

TEST_CASE("The library verifies runs of the first release, with their models' kept replies") {
  const test::Scratch scratch;
  for (const char* name : {"pacific", "docci", "served", "served-user", "plugin"}) {
    std::filesystem::copy(std::filesystem::path("tests/fixtures/format-1") / name, scratch.path() / name);
  }
  const std::vector<VerifyReport> reports = verify(Registry(), scratch.path());
  CHECK(reports.size() == 5);
  for (const VerifyReport& report : reports) {
    CAPTURE(report.faults);
    CHECK(report.is_consistent());
  }
}

}  // namespace querist
