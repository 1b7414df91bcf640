#include "harness/models/price.hpp"

#include <fmt/format.h>

#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"

namespace querist::models {
namespace {

std::optional<double> amount_of(std::string_view option, const std::string& text) {
  const std::optional<double> amount = parse_number<double>(text);
  if (!text.empty() && !(amount >= 0)) {
    throw InputError(fmt::format("{} must be a number, 0 or more, not {}", option, quote(text)));
  }
  return amount;
}

}  // namespace

std::optional<double> Price::cost_of(const std::optional<Tokens>& tokens) const {
  if (!tokens) {
    return input + output == 0 ? std::optional(0.0) : std::nullopt;
  }
  return ((input * tokens->input) + (output * tokens->output)) / 1e6;
}

std::optional<Price> price_of(const std::string& role, const std::string& input, const std::string& output) {
  const std::optional<double> for_input = amount_of("input_price", input);
  const std::optional<double> for_output = amount_of("output_price", output);
  if (for_input.has_value() != for_output.has_value()) {
    throw InputError(fmt::format("{0}.input_price and {0}.output_price come as a pair", role));
  }
  return for_input ? std::optional(Price{.input = *for_input, .output = *for_output}) : std::nullopt;
}

}  // namespace querist::models
