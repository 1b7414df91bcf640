#include "cli/neural/training_output.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace querist {

JsonOutput training_json(const TrainingResult& result) {
  JsonOutput curve = JsonOutput::array();
  for (const auto& [step, value] : result.curve) {
    curve.push_back({{"step", step}, {"value", plain_number(value)}});
  }
  return {{"checkpoint", result.checkpoint.string()},
          {"recipe", result.method},
          {"steps", result.steps},
          {"chosen_step", result.chosen_step},
          {"tasks", result.tasks},
          {"validation_tasks", result.validation_tasks},
          {"metric", result.metric},
          {"validation", curve}};
}

std::string training_text(const TrainingResult& result) {
  std::string text =
      fmt::format("{}: step {} of {} by the {} recipe, trained on {} tasks and validated on {}\n",
                  result.checkpoint.string(), result.chosen_step, result.steps, result.method, result.tasks,
                  result.validation_tasks);
  for (const auto& [step, value] : result.curve) {
    text += fmt::format("  step {:<6} {} {:.4f}{}\n", step, result.metric, value,
                        step == result.chosen_step ? "  chosen" : "");
  }
  return text;
}

JsonOutput training_json(const TrainingEstimate& estimate) {
  const neural::MemoryNeed& need = estimate.memory;
  return {{"checkpoint", estimate.checkpoint.string()},
          {"model", estimate.model},
          {"device", need.hardware.is_gpu ? "cuda" : "cpu"},
          {"parameters", std::llround(need.parameters)},
          {"rollouts", need.rollouts},
          {"prompt_tokens", need.prompt_tokens},
          {"pass_tokens", need.pass_tokens},
          {"bytes",
           {{"weights", std::llround(need.weights)},
            {"adapter", std::llround(need.adapter)},
            {"overhead", std::llround(need.overhead)},
            {"pass", std::llround(need.pass)},
            {"rollouts_at_start", std::llround(need.rollouts_at_start)},
            {"rollouts_at_longest", std::llround(need.rollouts_at_longest)},
            {"needed", std::llround(need.least())},
            {"without_preemption", std::llround(need.most())},
            {"free", or_null(need.hardware.free_bytes)}}}};
}

std::string training_text(const TrainingEstimate& estimate) {
  const neural::MemoryNeed& need = estimate.memory;
  const auto line = [](double bytes, const std::string& what) {
    return fmt::format("  {:>6.1f} GB  {}\n", bytes / 1e9, what);
  };
  std::string text =
      fmt::format("{}{}, {:.2f} billion parameters in {} on {}. Each process needs about {:.1f} GB:\n",
                  estimate.checkpoint.empty() ? "" : estimate.checkpoint.string() + ": ", estimate.model,
                  need.parameters / 1e9, need.hardware.number_bytes == 2 ? "bf16" : "fp32",
                  need.hardware.is_gpu ? "a GPU" : "the processor", need.least() / 1e9) +
      line(need.weights, "the weights") + line(need.adapter, "the adapter and the optimiser") +
      line(need.overhead, "the program, and gaps between tensors") +
      line(need.pass, fmt::format("while it learns: a pass of {} tokens", need.pass_tokens)) +
      line(need.rollouts_at_start,
           fmt::format("or while it samples: a batch of {}, on prompts of up to {} tokens", need.rollouts,
                       need.prompt_tokens));
  if (constexpr double kShown = 1e8; need.most() > need.least() + kShown) {
    text +=
        fmt::format("If every rollout ran to policy.max_tokens, some would be preempted below {:.1f} GB.\n",
                    need.most() / 1e9);
  }
  if (const std::optional<std::size_t> free = need.hardware.free_bytes) {
    text += fmt::format("{:.1f} GB is free here{}{}.\n", static_cast<double>(*free) / 1e9,
                        estimate.sharers > 1 ? fmt::format(" for {} processes", estimate.sharers) : "",
                        static_cast<double>(*free) < need.least() * static_cast<double>(estimate.sharers)
                            ? ", which is too little. To shrink the pass, lower train.pack_tokens or set "
                              "train.checkpoint_activations=true"
                            : "");
  }
  return text;
}

}  // namespace querist
