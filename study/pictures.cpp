#include "study/pictures.hpp"

#include <fmt/format.h>

#include "harness/core/errors.hpp"
#include "harness/core/hash.hpp"
#include "harness/io/document.hpp"
#include "simulators/measures/photos.hpp"

namespace querist::study {

std::string_view picture_format(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG\r\n\x1A\n")) {
    return "png";
  }
  if (bytes.starts_with("\xFF\xD8\xFF")) {
    return "jpeg";
  }
  return bytes.starts_with("RIFF") && bytes.find("WEBP") == 8 ? "webp" : "";
}

PictureFiles find_pictures(const std::filesystem::path& folder, const std::vector<Task>& tasks) {
  const Photos photos("images", folder);
  PictureFiles files;
  Digest digest;
  for (const Task& task : tasks) {
    const std::filesystem::path& path = files.by_cluster[task.cluster] = photos.of(task.cluster);
    const std::string bytes = read_bytes(path);
    if (picture_format(bytes).empty()) {
      throw InputError(fmt::format("{}: the file is no JPEG or PNG, whatever its name says", path.string()));
    }
    digest.add(sha256(bytes));
  }
  files.fingerprint = digest.hex();
  return files;
}

}  // namespace querist::study
