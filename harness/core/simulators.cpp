#include "harness/core/simulators.hpp"

#include <algorithm>

namespace querist {

std::vector<std::size_t> elicited(const Intent& intent, const Addressed& addressed) {
  std::vector<std::size_t> details;
  for (const std::optional<std::size_t>& detail : addressed) {
    if (detail && is_untold(intent, *detail, details)) {
      details.push_back(*detail);
    }
  }
  return details;
}

bool is_untold(const Intent& intent, std::size_t position, const std::vector<std::size_t>& told) {
  return intent.details.at(position).hidden && std::ranges::find(told, position) == told.end();
}

std::size_t hidden_count(const Intent& intent) {
  return static_cast<std::size_t>(std::ranges::count(intent.details, true, &Detail::hidden));
}

}  // namespace querist
