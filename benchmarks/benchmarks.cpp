// The cost of a score and of an episode, on the bundled samples.
#include <benchmark/benchmark.h>

#include "cli/assembly.hpp"
#include "harness/run/play.hpp"
#include "metrics/text/bleu.hpp"
#include "metrics/text/rouge.hpp"

namespace querist {
namespace {

void ignore_warning(const std::string& /*warning*/) {}

World sample_world(const std::string& suite) {
  const Registry registry;
  return make_stage(registry, complete(registry, {.suite = suite, .policy = "baseline", .split = "sample"}),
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
  const Player player = make_player(Registry(), {.policy = "baseline"}, world, ignore_warning);
  std::size_t next = 0;
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(play(world, player, world.suite.tasks[next++ % world.suite.tasks.size()], 0));
  }
}

}  // namespace
}  // namespace querist

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::RegisterBenchmark("bleu_pair", querist::bleu_pair);
  benchmark::RegisterBenchmark("rouge_l_pair", querist::rouge_l_pair);
  const querist::Registry registry;
  for (const querist::SuiteEntry& suite : registry.suites.entries()) {
    benchmark::RegisterBenchmark("baseline_episode/" + suite.listing.name, querist::baseline_episode,
                                 suite.listing.name);
  }
  benchmark::RunSpecifiedBenchmarks();
}
