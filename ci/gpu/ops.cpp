// Gives Python the trainer's own functions, so that one process holds them against PyTorch's.

#include <ATen/ATen.h>
#include <torch/custom_class.h>
#include <torch/library.h>

#include "policies/neural/kernels/ops/attention.hpp"
#include "policies/neural/kernels/ops/layers.hpp"
#include "policies/neural/kernels/ops/policy_loss.hpp"
#include "policies/neural/kernels/ops/sampling.hpp"
#include "policies/neural/model/runtime.hpp"
#include "policies/neural/model/sampler.hpp"
#include "policies/neural/training/objective.hpp"
#include "policies/neural/training/optimizer.hpp"

namespace querist::neural {
namespace {

using Weights = c10::Dict<std::string, at::Tensor>;

/// Of a dense tensor on the processor.
template <typename Number>
std::vector<Number> values_of(const at::Tensor& tensor) {
  return {tensor.const_data_ptr<Number>(), tensor.const_data_ptr<Number>() + tensor.numel()};
}

/// A Qwen2 or a Qwen3, by its weights' names and shapes.
Config config_of(const Weights& weights, std::int64_t layers, const at::Tensor& frequencies) {
  const auto outputs = [&](const std::string& name) {
    return weights.at("model.layers.0." + name + ".weight").size(0);
  };
  const std::int64_t head_size = 2 * frequencies.numel();
  const bool norms_heads = weights.contains("model.layers.0.self_attn.q_norm.weight");
  return Config({.vocabulary = weights.at("lm_head.weight").size(0),
                 .hidden = weights.at("lm_head.weight").size(1),
                 .inner = outputs("mlp.up_proj"),
                 .layers = static_cast<std::size_t>(layers),
                 .heads = outputs("self_attn.q_proj") / head_size,
                 .key_heads = outputs("self_attn.k_proj") / head_size,
                 .head_size = head_size,
                 .context = 32768,
                 .norm_epsilon = 1e-6,
                 .score_scalar = static_cast<double>(head_size),
                 .design = {.norms_heads = norms_heads},
                 .biases = {.attention_in = !norms_heads},
                 .kinds = {{.frequencies = values_of<float>(frequencies)}},
                 .kind_of_layer = std::vector<std::size_t>(static_cast<std::size_t>(layers))});
}

class Learner : public torch::CustomClassHolder {
 public:
  Learner(const Weights& weights, std::int64_t layers, const at::Tensor& frequencies, std::int64_t rank)
      : decoder_(config_of(weights, layers, frequencies),
                 [&](const std::string& name, const Shape&) { return weights.at(name); }),
        adapter_(decoder_,
                 {.rank = rank,
                  .alpha = static_cast<double>(rank),
                  .targets = {"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"}},
                 0),
        optimizer_(adapter_, no_anchor_) {
    start_runtime(0);
  }

  Weights parameters() {
    const Weights named;
    for (std::size_t at = 0; at < adapter_.names().size(); ++at) {
      named.insert(adapter_.names()[at], adapter_.parameters()[at]);
    }
    return named;
  }

  /// Computes the gradient of GRPO on one group. Gives the log-probabilities.
  std::vector<std::vector<double>> learn(const at::Tensor& tokens, std::int64_t first,
                                         const std::vector<double>& rewards, bool checkpoints) {
    Group group;
    for (const at::Tensor& own : tokens.unbind()) {
      const Sequence sequence{.tokens = values_of<Token>(own), .first = static_cast<std::size_t>(first)};
      group.push_back({.calls = {{.sequence = sequence}}, .reward = rewards.at(group.size())});
    }
    return compute_gradient(
               decoder_, adapter_, weigh({&group, 1}, {.standardizes = true}), {},
               {.pack_tokens = checkpoints ? 8192U : 4096U, .checkpoints_activations = checkpoints})
        .log_probabilities;
  }

  double update(double rate) { return optimizer_.update({.learning_rate = rate, .max_gradient_norm = 1}); }

  /// Takes at most `steps` steps, with a cache of `cache_tokens` or of what is free. Returns the replies that
  /// have ended, the most requests that were active at once, and the number of preemptions.
  std::tuple<std::vector<Tokens>, std::int64_t, std::int64_t> sample(const std::vector<Tokens>& prompts,
                                                                     std::int64_t length, double temperature,
                                                                     std::int64_t steps,
                                                                     std::int64_t cache_tokens) {
    std::vector<Tokens> replies(prompts.size());
    std::int64_t preemptions = 0;
    Sampler sampler(decoder_, adapter_, {}, static_cast<std::size_t>(cache_tokens));
    for (std::size_t at = 0; at < prompts.size(); ++at) {
      sampler.add({.prompt = prompts[at],
                   .max_tokens = static_cast<std::size_t>(length),
                   .temperature = temperature,
                   .seed = at},
                  [&, at](Completion done) {
                    replies[at] = std::move(done.tokens);
                    preemptions += static_cast<std::int64_t>(done.preemptions);
                  });
    }
    for (; steps > 0 && sampler.is_busy(); --steps) {
      sampler.step();
    }
    return {replies, static_cast<std::int64_t>(sampler.counts().most_active), preemptions};
  }

 private:
  Decoder decoder_;
  Adapter adapter_;
  Adapter no_anchor_;
  Optimizer optimizer_;
};

at::Tensor project(const at::Tensor& rows, const at::Tensor& head, const at::Tensor& places,
                   const at::Tensor& tokens, double temperature) {
  return project_and_pick(rows, head, {values_of<std::int64_t>(places), values_of<Token>(tokens)},
                          temperature);
}

/// Each run has so many of the queries' rows, and attends along its path through the memory.
at::Tensor attend(const at::Tensor& queries, const at::Tensor& memory,
                  const std::vector<std::vector<Slot>>& paths, const std::vector<std::int64_t>& rows,
                  std::int64_t window, double cap) {
  std::vector<Run> runs;
  std::ranges::transform(paths, rows, std::back_inserter(runs),
                         [](const std::vector<Slot>& path, std::int64_t count) {
                           return Run{.path = path, .rows = static_cast<std::size_t>(count)};
                         });
  const Heads heads{.key_heads = memory.size(1) / 2,
                    .group = 2 * queries.size(1) / memory.size(1),
                    .size = queries.size(2),
                    .scale = 1 / std::sqrt(static_cast<float>(queries.size(2))),
                    .cap = static_cast<float>(cap)};
  return plan_attention(runs, heads, static_cast<std::size_t>(window), memory)(queries, memory);
}

/// Returns each row's token and its log-probability.
std::tuple<Tokens, std::vector<double>> draw(const at::Tensor& logits, double temperature, double top_p,
                                             const std::vector<std::int64_t>& lots) {
  std::vector<DrawRule> rules;
  std::ranges::transform(lots, std::back_inserter(rules), [&](std::int64_t lot) {
    return DrawRule{static_cast<float>(temperature), static_cast<float>(top_p),
                    static_cast<std::uint64_t>(lot) << 1U};
  });
  std::tuple<Tokens, std::vector<double>> results;
  for (const Drawn& drawn : draw_tokens(logits, rules)) {
    std::get<0>(results).push_back(drawn.token);
    std::get<1>(results).push_back(drawn.log_probability);
  }
  return results;
}

at::Tensor loss(const at::Tensor& log_probabilities, const at::Tensor& advantages,
                const at::Tensor& sequences, const at::Tensor& sampled, const at::Tensor& anchor, double clip,
                double kl_weight) {
  return policy_loss(log_probabilities, advantages,
                     {.sequences = values_of<std::int64_t>(sequences),
                      .sampled = values_of<float>(sampled),
                      .anchor = values_of<float>(anchor),
                      .clip = clip,
                      .kl_weight = kl_weight})[0];
}

double step(const std::vector<at::Tensor>& gradients, const std::vector<at::Tensor>& state, double rate,
            double decay, double limit, std::int64_t update) {
  return adamw(gradients, state, {rate, decay, limit}, static_cast<std::size_t>(update));
}

}  // namespace

TORCH_LIBRARY(querist, library) {
  library.def("project", project).def("loss", loss).def("adamw", step);
  library.def("normalize", normalize).def("add_and_normalize", add_and_normalize);
  library.def("swiglu", swiglu).def("rotary", rotary).def("attend", attend).def("draw", draw);
  library.class_<Learner>("Learner")
      .def(torch::init<Weights, std::int64_t, at::Tensor, std::int64_t>())
      .def("parameters", &Learner::parameters)
      .def("learn", &Learner::learn)
      .def("update", &Learner::update)
      .def("sample", &Learner::sample);
}

}  // namespace querist::neural
