#include "harness/store/revisions.hpp"

#include <fmt/format.h>

namespace querist {

std::vector<std::string> moved_roles(const Settings& before, const Settings& now) {
  const auto earlier = specs_by_role(before);
  std::vector<std::string> roles;
  for (const auto& [role, spec] : specs_by_role(now)) {
    if (spec != earlier.at(role) && spec.without_address() == earlier.at(role).without_address()) {
      roles.push_back(role);
    }
  }
  return roles;
}

void warn_of_moved_models(const Settings& before, const Settings& now, const Warn& warn) {
  for (const std::string& role : moved_roles(before, now)) {
    if (revision_of(now, role).empty()) {
      warn(
          fmt::format("the {} is now at another address, and has no revision; other weights there would mix "
                      "two models in one run",
                      role));
    }
  }
}

}  // namespace querist
