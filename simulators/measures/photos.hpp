#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace querist {

/// A folder of JPEG and PNG files, each named after the cluster that it shows.
class Photos {
 public:
  /// `setting` is the option or key that gave the folder, for messages.
  Photos(const std::string& setting, std::filesystem::path folder);

  [[nodiscard]] const std::map<std::string, std::filesystem::path>& by_name() const { return files_; }
  /// Throws an InputError if the folder has none for this cluster.
  [[nodiscard]] const std::filesystem::path& of(const std::string& cluster) const;

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::filesystem::path> files_;
};

}  // namespace querist
