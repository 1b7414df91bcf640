#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "harness/store/manifest.hpp"

// Other weights may stand behind an old name, so stored work is reused only where its models and plugins are
// known to be the same, or where the user says that they are.
namespace querist {

/// The flags --resume and --overwrite.
struct Reuse {
  bool resume = false;
  bool overwrite = false;
};

/// Throws an InputError unless `roles` is empty. They are the unknown roles whose work the folder holds.
void refuse_unknown(const std::set<std::string>& roles, const std::filesystem::path& folder,
                    bool offers_overwrite);

/// Throws an InputError unless whatever the folder holds may be part of the wanted run.
void check_reusable(const std::filesystem::path& folder, const Manifest& wanted, Reuse reuse);

}  // namespace querist
