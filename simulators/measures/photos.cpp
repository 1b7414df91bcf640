#include "simulators/measures/photos.hpp"

#include <fmt/format.h>

#include "harness/core/errors.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

Photos::Photos(const std::string& setting, std::filesystem::path folder) : folder_(std::move(folder)) {
  if (!std::filesystem::is_directory(folder_)) {
    throw InputError(fmt::format("{}: {} is not a folder", setting, folder_.string()));
  }
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder_)) {
    if (is_one_of(lower(entry.path().extension().string()), ".jpg .jpeg .png") &&
        !files_.emplace(entry.path().stem(), entry.path()).second) {
      throw InputError(
          fmt::format("{}: another image in the folder has the same name", entry.path().string()));
    }
  }
}

const std::filesystem::path& Photos::of(const std::string& cluster) const {
  if (!files_.contains(cluster)) {
    throw InputError(fmt::format("{}: there is no JPEG or PNG named {}", folder_.string(), quote(cluster)));
  }
  return files_.at(cluster);
}

}  // namespace querist
