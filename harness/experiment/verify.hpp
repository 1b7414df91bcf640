#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "harness/experiment/reopen.hpp"

namespace querist {

struct VerifyRequest {
  /// Runs, or folders of runs.
  std::vector<std::string> runs;
  /// Says where the data and the prompts are now.
  Rescoring changes;
  /// A further check of each run, such as against a board file. An InputError from it is one more fault.
  std::function<void(const StoredRun&)> also_check;
};

struct Verification {
  std::filesystem::path folder;
  /// Each way in which the stored files are not what they should be.
  std::vector<std::string> faults;
  /// What was taken on trust.
  std::vector<std::string> trusted;
  std::size_t episodes = 0;
  std::size_t missing = 0;
};

/// Plays each run again from its transcripts and its data, with no plugin and no server, and compares.
std::vector<Verification> verify_runs(const Catalogs& catalogs, const VerifyRequest& request,
                                      const Warn& warn);

}  // namespace querist
