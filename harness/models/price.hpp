#pragma once

#include <optional>
#include <string>

#include "harness/models/chat.hpp"

namespace querist::models {

/// What a model costs for a million tokens.
struct Price {
  double input = 0;
  double output = 0;

  /// Returns nothing where the tokens were not counted, unless the model is free.
  [[nodiscard]] std::optional<double> cost_of(const std::optional<Tokens>& tokens) const;
};

/// Reads a role's options input_price and output_price. Returns nothing where both are empty.
std::optional<Price> price_of(const std::string& role, const std::string& input, const std::string& output);

}  // namespace querist::models
