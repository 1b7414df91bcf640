#include "harness/store/reuse.hpp"

#include <fmt/format.h>

#include "harness/io/folder_lock.hpp"
#include "harness/store/run_store.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

void refuse_unknown(const std::set<std::string>& roles, const std::filesystem::path& folder,
                    bool offers_overwrite) {
  if (roles.empty()) {
    return;
  }
  throw InputError(
      fmt::format("{} holds earlier work, and nothing shows that the {} {} still the same: other weights or "
                  "code may stand behind the name. Give --resume if nothing has changed, or {}choose another "
                  "--out. Work that was started with --set {}.revision=LABEL is reused without --resume",
                  folder.string(), join(Strings(roles.begin(), roles.end()), " and the "),
                  roles.size() > 1 ? "are" : "is", offers_overwrite ? "--overwrite to start again, or " : "",
                  *roles.begin()));
}

void check_reusable(const std::filesystem::path& folder, const Manifest& wanted, Reuse reuse) {
  if (reuse.overwrite || !std::filesystem::exists(folder / kManifestFile)) {
    return;
  }
  const FolderLock lock(folder, kRunIsInUse);
  check_is_same_run(folder, read_manifest(folder), wanted,
                    "Choose another --out, or replace it with --overwrite");
  if (const std::set<std::string> roles = unknown_roles(wanted);
      !roles.empty() && !reuse.resume && holds_work(folder)) {
    refuse_unknown(roles, folder, true);
  }
}

}  // namespace querist
