#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/io/document.hpp"

namespace querist {

constexpr std::string_view kSampleSplit = "sample";
/// What a file that is run whole, and has no official name, is recorded as.
constexpr std::string_view kFileSplit = "file";

struct Split {
  std::string name;
  /// Relative to the suite's folder. The first that exists is used.
  std::vector<std::string> files;
};

/// A file compiled into the program, named "SUITE/FILE".
struct BundledFile {
  std::string_view name;
  std::string_view bytes;
};

struct DataRequest {
  std::string suite;
  /// A file or a folder. Without it the data folders are searched.
  std::optional<std::filesystem::path> path;
  /// Empty for the default.
  std::string split;
  bool can_be_fetched = true;
  /// The value of --encoding.
  std::string encoding;
};

/// Where `querist data fetch` puts a folder for each suite.
std::filesystem::path fetched_data_folder();

/// $QUERIST_DATA if it is set, then the fetched data.
std::vector<std::filesystem::path> data_folders();

/// A suite's main file and its neighbours, on disk or bundled.
class DataFiles {
 public:
  /// Finds the main file. Missing data throws an InputError that says how to get it.
  DataFiles(const DataRequest& request, std::span<const Split> splits, std::span<const BundledFile> bundle);

  [[nodiscard]] const std::string& split() const { return split_; }
  /// For data that holds every split: the one to keep, which then names the run's split too.
  const std::string& take_hashed_split() { return split_ = wanted_split_; }
  [[nodiscard]] bool is_sample() const { return split_ == kSampleSplit; }
  [[nodiscard]] const std::filesystem::path& main_path() const { return main_; }
  [[nodiscard]] bool has_beside(const std::string& name) const {
    return find(main_.parent_path() / name).has_value();
  }
  /// Of the main file, without any ".gz".
  [[nodiscard]] std::filesystem::path main_name() const;

  Document read_main() { return read_beside(main_.filename()); }
  /// Takes NAME.gz where there is no NAME.
  Document read_beside(const std::string& name);

  /// The SHA-256 of each file read so far, by file name.
  [[nodiscard]] const std::map<std::string, std::string>& checksums() const { return checksums_; }

 private:
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::filesystem::path& path) const;

  std::string wanted_split_;
  std::string split_;
  std::span<const BundledFile> bundle_;
  std::string encoding_;
  std::filesystem::path main_;
  std::map<std::string, std::string> checksums_;
};

}  // namespace querist
