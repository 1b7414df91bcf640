#include "harness/core/options.hpp"

#include <fmt/format.h>

#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"

namespace querist {
namespace {

std::string canonical(const std::string& key, const OptionSpec& spec, const std::string& value) {
  if (spec.type == OptionSpec::Type::kText) {
    return value;
  }
  if (spec.type == OptionSpec::Type::kChoice) {
    return spec.choices[choose(key, value, spec.choices)];
  }
  if (spec.type == OptionSpec::Type::kCount) {
    if (const auto count = parse_number<std::size_t>(value)) {
      return std::to_string(*count);
    }
    throw InputError(fmt::format("{} must be a whole number, 0 or more, not {}", key, quote(value)));
  }
  if (const auto amount = parse_number<double>(value); amount && !std::signbit(*amount) && *amount <= 1e6) {
    return fmt::format("{}", *amount);
  }
  throw InputError(fmt::format("{} must be a number from 0 to 1000000, not {}", key, quote(value)));
}

}  // namespace

Options::Options(std::string_view part, std::span<const OptionSpec> specs, const OptionValues& given) {
  const std::string prefix = std::string(part) + ".";
  std::vector<std::string> keys;
  for (const OptionSpec& spec : specs) {
    const std::string& key = keys.emplace_back(prefix + spec.name);
    values_[spec.name] = canonical(key, spec, given.contains(key) ? given.at(key) : spec.fallback);
  }
  for (const auto& [key, value] : given) {
    if (key.starts_with(prefix)) {
      choose(fmt::format("{} option", part), key, keys);
    }
  }
}

std::size_t Options::count(const std::string& name) const {
  return parse_number<std::size_t>(text(name)).value_or(0);
}

double Options::amount(const std::string& name) const { return parse_number<double>(text(name)).value_or(0); }

}  // namespace querist
