#include "results/natural_order.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/numbers.hpp"

namespace querist {

NaturalKey natural_key(std::string_view text) {
  NaturalKey key{parse_number<double>(text), ""};
  while (!key.first && !text.empty()) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    key.second += digits == 0 ? std::string(1, text.front()) : fmt::format("{:0>20}", text.substr(0, digits));
    text.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return key;
}

}  // namespace querist
