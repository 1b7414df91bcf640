#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/core/suite.hpp"
#include "harness/experiment/observer.hpp"

// Finds and downloads the official files of a suite, for `querist data`.
namespace querist {

struct OfficialFile {
  std::string suite;
  std::filesystem::path path;
  FileState state = FileState::kAbsent;
};

/// Checks each file where a run would find it: in the first of the folders that has it.
std::vector<OfficialFile> inspect_files(const SuiteEntry& suite,
                                        const std::vector<std::filesystem::path>& folders);

/// Downloads the files unless the folder has sound copies. `mirror` may name an address that serves them
/// too. Returns false if the address could not be reached.
bool fetch_if_needed(Download download, const std::filesystem::path& folder, const std::string& mirror,
                     const Observer& observer);

}  // namespace querist
