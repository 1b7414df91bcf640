#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

namespace querist {

/// The finite number that the whole text spells, if any.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

/// Returns `part / whole`, or 0 if `whole` is 0.
template <typename Part, typename Whole>
double ratio(Part part, Whole whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace querist
