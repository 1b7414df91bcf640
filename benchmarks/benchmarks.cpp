// The cost of a score, an episode and a plugin's turn, on the bundled samples.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "harness/episode/play.hpp"
#include "harness/experiment/stage.hpp"
#include "library/built_in.hpp"
#include "metrics/text/bleu.hpp"
#include "metrics/text/rouge.hpp"

namespace querist {
namespace {

void ignore_warning(const std::string& /*warning*/) {}

World sample_world(const std::string& suite) {
  const Catalogs catalogs = built_in_catalogs();
  return make_stage(catalogs,
                    complete(catalogs, {.suite = suite,
                                        .policy = "baseline",
                                        .user = "scripted",
                                        .judge = "lexical",
                                        .split = "sample"}),
                    ignore_warning)
      .world;
}

/// Compares each sample request with its whole description.
template <typename Score>
void score_descriptions(benchmark::State& state, Score score) {
  const std::vector<Task> tasks = sample_world("docci").suite.tasks;
  std::size_t next = 0;
  while (state.KeepRunning()) {
    const Task& task = tasks[next++ % tasks.size()];
    benchmark::DoNotOptimize(score(task.prompt.request, std::span(&task.intents.front().description, 1)));
  }
}

void bleu_pair(benchmark::State& state) {
  score_descriptions(state, [](std::string_view prediction, auto references) {
    return bleu(bleu_statistics(prediction, references));
  });
}

void rouge_l_pair(benchmark::State& state) {
  score_descriptions(state, [](std::string_view prediction, auto references) {
    return rouge(Rouge::kL, prediction, references);
  });
}

void baseline_episode(benchmark::State& state, const std::string& suite) {
  const World world = sample_world(suite);
  const Player player =
      make_player(built_in_catalogs(), {.policy = "baseline"}, {.world = world, .warn = ignore_warning});
  std::size_t next = 0;
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(play(world, player, world.suite.tasks[next++ % world.suite.tasks.size()], 0));
  }
}

/// NQ-Open's views are the smallest. `baseline`, in this process, gives the scale.
void turn(benchmark::State& state, const std::string& spec) {
  const World world = sample_world("nq_open");
  const Player player =
      make_player(built_in_catalogs(), {.policy = spec}, {.world = world, .warn = ignore_warning});
  const auto length = [](const Task& task) { return task.prompt.request.size(); };
  const Environment environment(world, *std::ranges::min_element(world.suite.tasks, {}, length), 0);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(player.act(environment));
  }
}

}  // namespace
}  // namespace querist

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::RegisterBenchmark("bleu_pair", querist::bleu_pair);
  benchmark::RegisterBenchmark("rouge_l_pair", querist::rouge_l_pair);
  benchmark::RegisterBenchmark("turn/exec", querist::turn, "exec:" + querist::shell_quoted(EXAMPLE_PROGRAM))
      ->UseRealTime();
  benchmark::RegisterBenchmark("turn/native", querist::turn, "native:" EXAMPLE_LIBRARY)->UseRealTime();
  benchmark::RegisterBenchmark("turn/baseline", querist::turn, "baseline")->UseRealTime();
  const querist::Catalogs catalogs = querist::built_in_catalogs();
  for (const querist::SuiteEntry& suite : catalogs.suites.entries()) {
    benchmark::RegisterBenchmark("baseline_episode/" + suite.listing.name, querist::baseline_episode,
                                 suite.listing.name);
  }
  benchmark::RunSpecifiedBenchmarks();
}
