#include "policies/neural/training/memory_need.hpp"

#include <ranges>

#include "harness/io/json.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/neural/model/sampler.hpp"
#include "policies/neural/training/prompter.hpp"

namespace querist::neural {
namespace {

/// Counts of numbers, for a model and its adapter.
struct ModelSizes {
  double layers = 0;
  double table = 0;
  double adapter = 0;
  /// For each token: what a layer keeps for the gradient, what it needs only while it runs, and what all
  /// layers cache.
  double kept = 0;
  double passing = 0;
  double cached = 0;
  /// The same two for the keys and values that a GPU copies out, at worst, and for their gradients.
  double kept_copies = 0;
  double passing_copies = 0;

  ModelSizes(const Config& config, const LoraSettings& lora)
      : table(static_cast<double>(config.vocabulary * config.hidden)) {
    const auto depth = static_cast<double>(config.layers);
    for (const Projection& projection : std::views::join(config.products)) {
      layers += depth * static_cast<double>(projection.inputs * projection.outputs);
      adapter += lora.covers(projection)
                     ? depth * static_cast<double>(lora.rank * (projection.inputs + projection.outputs))
                     : 0;
    }
    const auto hidden = static_cast<double>(config.hidden);
    const auto inner = static_cast<double>(config.inner);
    const auto queries = static_cast<double>(config.heads * config.head_size);
    const auto keys = static_cast<double>(config.key_heads * config.head_size);
    const checkpoints::Design& design = config.design;
    kept = (4 * hidden) + (2 * queries) + (2 * keys) + (3 * inner) +
           (design.norms_heads ? queries + keys : 0) + (design.norms_outputs ? 4 * hidden : 0) +
           (design.activation == checkpoints::Activation::kGelu ? inner : 0);
    passing = (4 * hidden) + (5 * inner);
    cached = depth * 2 * keys;
    kept_copies = kPathSlotsForEachRow * 2 * keys;
    passing_copies = kPathSlotsForEachRow * ((2 * queries) + (4 * keys));
  }
};

/// The settings of the adapter that will be trained: the start's own, if it is one.
LoraSettings lora_of(const Training& training, const Config& config) {
  if (training.start.adapter.empty()) {
    return lora_settings(training.recipe, config);
  }
  const Json stored = Json::parse(read_document(training.start.adapter / checkpoints::kAdapterConfig));
  LoraSettings lora{.rank = stored["r"].integer()};
  // The targets may be a list of names or a pattern, and either spells out each projection's name.
  const std::string targets = stored["target_modules"].dump();
  for (const Projection& projection : std::views::join(config.products)) {
    if (contains(targets, projection.short_name())) {
      lora.targets.push_back(projection.short_name());
    }
  }
  return lora;
}

void measure_first_prompts(MemoryNeed& need, const Training& training) {
  constexpr std::size_t kMostTasks = 200;
  const Tokenizer tokenizer(read_document(*training.start.find("tokenizer.json")));
  const Prompter prompter(training.start, tokenizer, training.policy);
  const std::size_t tasks = training.environment.tasks;
  std::size_t total = 0;
  std::size_t count = 0;
  for (std::size_t task = 0; task < tasks; task += 1 + (tasks / kMostTasks)) {
    const View view = training.environment.first_view(task);
    for (const Sequence& call : prompter.lessons({.view = view, .move = stand_in_move(view)})) {
      need.prompt_tokens = std::max(need.prompt_tokens, call.first);
      total += call.first;
      ++count;
    }
  }
  need.mean_prompt_tokens = total / std::max<std::size_t>(count, 1);
}

/// Raises the need to what sampling so many groups takes, where that is more.
void add_rollouts(MemoryNeed& need, const Training& training, const Config& config, const ModelSizes& sizes,
                  std::size_t groups, std::size_t group) {
  const std::size_t rollouts = std::min(groups * group, Sampler::kMostActive);
  const std::size_t prompts = (rollouts + group - 1) / group;
  const auto bytes = static_cast<double>(need.hardware.number_bytes);
  const double step =
      (static_cast<double>(Sampler::kStepTokens + need.prompt_tokens) * sizes.passing * bytes) +
      (static_cast<double>(rollouts) * static_cast<double>(config.vocabulary) * (4 + bytes));
  const auto with_replies_of = [&](std::size_t tokens) {
    const std::size_t wanted = (prompts * need.mean_prompt_tokens) + (rollouts * tokens);
    if (const std::size_t limit = training.recipe.train.count("cache_tokens"); limit > 0) {
      return step + (static_cast<double>(limit) * sizes.cached * bytes);
    }
    // The cache takes only its share of the free memory, and rounds that down.
    const double share = cache_share(!need.hardware.is_gpu) * (1 - kCacheRounding);
    return step + (static_cast<double>(wanted) * sizes.cached * bytes / share);
  };
  need.rollouts = std::max(need.rollouts, rollouts);
  need.rollouts_at_start = std::max(need.rollouts_at_start, with_replies_of(Sampler::kHeadroomSteps));
  need.rollouts_at_longest =
      std::max(need.rollouts_at_longest,
               with_replies_of(std::min(training.policy.count("max_tokens"), config.context)));
}

}  // namespace

MemoryNeed memory_need(const Training& training, std::size_t processes) {
  const Config config(checkpoints::read_architecture(read_document(training.start.base / "config.json")));
  const ModelSizes sizes(config, lora_of(training, config));
  const Options& train = training.recipe.train;
  MemoryNeed need{.hardware = hardware_for(placement_of(training)),
                  .parameters = sizes.layers + ((config.ties_embeddings ? 1 : 2) * sizes.table)};
  measure_first_prompts(need, training);
  const bool is_gpu = need.hardware.is_gpu;
  const auto bytes = static_cast<double>(need.hardware.number_bytes);
  // The processor keeps the layers in two of oneDNN's layouts, and the head in one.
  need.weights = bytes * (need.parameters + (is_gpu ? 0 : sizes.layers + sizes.table));
  // Five copies are in fp32, and the gradient's sum is in fp64. Saving the state copies four of them.
  need.adapter = sizes.adapter * ((5 * 4) + 8 + (is_gpu ? 0 : 4 * 4));

  // A sequence that is longer than a pack goes through whole.
  need.pass_tokens =
      std::max(train.count("pack_tokens"),
               std::min(need.prompt_tokens + training.policy.count("max_tokens"), config.context));
  const auto depth = static_cast<double>(config.layers);
  const double in_layer = sizes.kept + (is_gpu ? sizes.kept_copies : 0);
  const double passing = sizes.passing + (is_gpu ? sizes.passing_copies : 0);
  const double kept = train.text("checkpoint_activations") == "true"
                          ? (depth * static_cast<double>(config.hidden)) + in_layer
                          : depth * in_layer;
  need.pass = static_cast<double>(need.pass_tokens) * (kept + passing) * bytes;
  const auto own_share = [&](std::size_t all) { return (all + processes - 1) / processes; };
  add_rollouts(need, training, config, sizes, own_share(training.environment.validation_tasks), 1);
  if (training.recipe.method() != "funnel") {
    add_rollouts(need, training, config, sizes, own_share(train.count("tasks_per_step")),
                 training.recipe.reinforce.count("group"));
  }
  // Measured on the processor, the gaps between tensors add up to a quarter. A GPU's weights leave none.
  constexpr double kGaps = 0.25;
  // That is CUDA's own share, or libtorch with the default user's encoders.
  need.overhead = is_gpu ? 1.5e9 : 1.2e9;
  need.overhead += kGaps * (need.least() - (is_gpu ? need.weights : 0));
  return need;
}

}  // namespace querist::neural
