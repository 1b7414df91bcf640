#pragma once

#include <string>

#include "harness/core/options.hpp"

namespace querist::neural {

/// A training recipe's tables of options, checked and with their defaults filled in. A table that the
/// recipe's method does not use is refused.
struct Recipe {
  /// Removes the recipe's options from `given`, and leaves the others there.
  explicit Recipe(OptionValues& given);

  [[nodiscard]] const std::string& method() const { return train.text("recipe"); }
  [[nodiscard]] std::size_t warm_steps() const { return warm_start.count("steps"); }
  [[nodiscard]] std::size_t last_step() const { return warm_steps() + train.count("steps"); }

  Options train;
  Options lora;
  Options warm_start;
  Options reinforce;
  Options cigask;
  Options funnel;
  Options validation;
  /// The options that affect what is learnt, keyed by flag, as in "--set train.steps".
  OptionValues settings;
  /// What each of those settings is when it is not given.
  OptionValues defaults;
  /// The options of the warm start's teacher, keyed as a policy's are, as in "policy.order".
  OptionValues teacher_options;
};

}  // namespace querist::neural
