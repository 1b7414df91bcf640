#include "harness/io/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "harness/core/errors.hpp"

namespace querist {

FolderLock::FolderLock(const std::filesystem::path& folder, std::string_view refusal)
    : path_(make_folder(folder) / kFile) {
  // The last holder may have removed the file between our opening it and our locking it.
  while (!file_ || !file_->is_at_its_path()) {
    if (!file_.emplace(path_, O_RDWR | O_CREAT).try_lock()) {
      throw InputError(fmt::format("{}: {}", folder.string(), refusal));
    }
  }
}

FolderLock::~FolderLock() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace querist
