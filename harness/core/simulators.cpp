#include "harness/core/simulators.hpp"

#include <algorithm>

namespace querist {

std::vector<std::size_t> elicited(const Intent& intent, const Addressed& addressed) {
  std::vector<std::size_t> details;
  for (const std::optional<std::size_t>& detail : addressed) {
    if (detail && intent.details.at(*detail).hidden && std::ranges::find(details, *detail) == details.end()) {
      details.push_back(*detail);
    }
  }
  return details;
}

std::size_t hidden_count(const Intent& intent) {
  return static_cast<std::size_t>(std::ranges::count(intent.details, true, &Detail::hidden));
}

}  // namespace querist
