#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/task.hpp"

namespace querist::study {

/// Returns "png", "jpeg" or "webp" by the file's first bytes, and nothing for any other file.
std::string_view picture_format(std::string_view bytes);

/// A picture file for each cluster, and a hash of their contents.
struct PictureFiles {
  std::map<std::string, std::filesystem::path> by_cluster;
  std::string fingerprint;
};

/// Finds the picture of each task's cluster in the folder. Throws an InputError if one is lacking.
PictureFiles find_pictures(const std::filesystem::path& folder, const std::vector<Task>& tasks);

}  // namespace querist::study
