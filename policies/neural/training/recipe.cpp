#include "policies/neural/training/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/errors.hpp"
#include "metrics/text/unicode.hpp"

// docs/training.md describes these options.
namespace querist::neural {
namespace {

using Specs = std::vector<OptionSpec>;

OptionSpec count_of(const char* name, const char* fallback, bool operational = false) {
  return {.name = name, .type = OptionSpec::Type::kCount, .fallback = fallback, .operational = operational};
}

OptionSpec amount_of(const char* name, const char* fallback) {
  return {.name = name, .type = OptionSpec::Type::kAmount, .fallback = fallback};
}

OptionSpec text_of(const char* name, const char* fallback) {
  return {.name = name, .type = OptionSpec::Type::kText, .fallback = fallback};
}

OptionSpec one_of(const char* name, const Strings& choices, bool operational = false) {
  return {.name = name, .fallback = choices.front(), .choices = choices, .operational = operational};
}

Specs train_specs() {
  return {one_of("recipe", {"recovery", "cigask", "funnel"}),
          count_of("steps", "100"),
          count_of("tasks_per_step", "8"),
          amount_of("learning_rate", "0.0001"),
          count_of("warmup_steps", "0"),
          one_of("schedule", {"constant", "linear"}),
          amount_of("weight_decay", "0"),
          amount_of("max_gradient_norm", "1"),
          amount_of("adam_beta1", "0.9"),
          amount_of("adam_beta2", "0.999"),
          amount_of("adam_epsilon", "1e-8"),
          one_of("average", {"tokens", "replies"}),
          one_of("balance", {"false", "true"}),
          count_of("seed", "0"),
          count_of("pack_tokens", "2048", true),
          one_of("checkpoint_activations", {"false", "true"}, true),
          count_of("cache_tokens", "0", true),
          one_of("pace", {"auto", "fixed", "free"}, true),
          count_of("save_every", "1", true)};
}

Specs reinforce_specs() {
  return {count_of("group", "8"),
          amount_of("temperature", "1"),
          text_of("reward", ""),
          count_of("passes", "1"),
          amount_of("clip", "0"),
          amount_of("kl", "0"),
          amount_of("importance_cap", "2"),
          count_of("resamples", "0"),
          one_of("shuffle_rewards", {"false", "true"}),
          count_of("save_rollouts_every", "1", true)};
}

Options take_table(const std::string& table, const Specs& specs, OptionValues& given, Recipe& recipe) {
  Strings names;
  std::ranges::transform(specs, std::back_inserter(names),
                         [&](const OptionSpec& spec) { return table + "." + spec.name; });
  Options options(table, specs, given);
  std::erase_if(given, [&](const auto& option) {
    return option.first.starts_with(table + ".") && choose("option", option.first, names) < names.size();
  });
  const Options defaults(table, specs, {});
  for (const OptionSpec& spec : specs) {
    if (!spec.operational) {
      const std::string flag = fmt::format("--set {}.{}", table, spec.name);
      recipe.settings[flag] = options.text(spec.name);
      recipe.defaults[flag] = defaults.text(spec.name);
    }
  }
  return options;
}

void take_teacher_options(OptionValues& given, Recipe& recipe) {
  constexpr std::string_view kTeacher = "teacher";
  for (const auto& [key, value] : given) {
    if (part_of_option(key) == kTeacher) {
      if (recipe.method() == "funnel") {
        throw InputError(fmt::format("{} does not apply to the funnel recipe", key));
      }
      recipe.teacher_options["policy" + key.substr(kTeacher.size())] = value;
      recipe.settings["--set " + key] = value;
      recipe.defaults["--set " + key] = "";
    }
  }
  drop_options(given, kTeacher);
}

void check_ranges(const Recipe& recipe) {
  const auto require = [](const char* table, const Options& options, const Strings& names) {
    for (const std::string& name : names) {
      if (options.amount(name) <= 0) {
        throw InputError(fmt::format("{}.{} must be above 0", table, name));
      }
    }
  };
  require("train", recipe.train,
          {"steps", "tasks_per_step", "learning_rate", "adam_epsilon", "pack_tokens", "save_every"});
  require("funnel", recipe.funnel, {"entries_per_question"});
  require("lora", recipe.lora, {"rank", "alpha"});
  require("warm_start", recipe.warm_start, {"tasks_per_step", "learning_rate"});
  require("reinforce", recipe.reinforce, {"temperature", "passes"});
  require("validation", recipe.validation, {"every"});
  for (const char* name : {"adam_beta1", "adam_beta2"}) {
    if (recipe.train.amount(name) >= 1) {
      throw InputError(fmt::format("train.{} must be below 1", name));
    }
  }
  if (recipe.reinforce.count("group") < 2) {
    throw InputError(
        "reinforce.group must be at least 2: a rollout is measured against the others of its group");
  }
  if (const double cap = recipe.reinforce.amount("importance_cap"); cap > 0 && cap < 1) {
    throw InputError("reinforce.importance_cap must be at least 1, or 0 for no correction");
  }
  if (trim(recipe.lora.text("targets")).empty()) {
    throw InputError("lora.targets is empty");
  }
}

}  // namespace

Recipe::Recipe(OptionValues& given) {
  train = take_table("train", train_specs(), given, *this);
  const auto take = [&](const std::string& table, bool is_used, const Specs& specs) {
    if (const auto found = given.lower_bound(table + ".");
        !is_used && found != given.end() && found->first.starts_with(table + ".")) {
      throw InputError(fmt::format("{} does not apply to the {} recipe", found->first, method()));
    }
    return is_used ? take_table(table, specs, given, *this) : Options(table, specs, {});
  };
  const bool reinforces = method() != "funnel";
  lora = take("lora", true,
              {count_of("rank", "16"), amount_of("alpha", "32"),
               text_of("targets", "q_proj k_proj v_proj o_proj gate_proj up_proj down_proj")});
  warm_start =
      take("warm_start", reinforces,
           {count_of("steps", "0"), count_of("tasks_per_step", "8"), amount_of("learning_rate", "0.0002"),
            text_of("teacher", "oracle"), count_of("answer_sentences", "0")});
  reinforce = take("reinforce", reinforces, reinforce_specs());
  cigask =
      take("cigask", method() == "cigask",
           {amount_of("bonus", "0.5"), amount_of("gain_weight", "1"), one_of("reference", {"frozen", "live"}),
            amount_of("min_reward_std", "0"), amount_of("min_gain_std", "0")});
  funnel = take("funnel", !reinforces,
                {one_of("order", {"funnel", "random"}), count_of("entries_per_question", "1")});
  validation =
      take("validation", true,
           {count_of("tasks", "32"), count_of("every", "25"), text_of("split", ""), text_of("metric", "")});
  take_teacher_options(given, *this);
  check_ranges(*this);
}

}  // namespace querist::neural
