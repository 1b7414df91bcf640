#include "harness/store/work_folder.hpp"

#include "harness/io/files.hpp"

namespace querist {

WorkFolder::WorkFolder(const std::filesystem::path& path, const FolderClaim& claim)
    : lock_(path, claim.in_use) {
  const std::filesystem::path record = path / claim.record_name;
  if (!std::filesystem::exists(record)) {
    claim.check_unused();
  } else if (claim.resume(record)) {
    return;
  }
  write_atomically(record, claim.record);
}

}  // namespace querist
