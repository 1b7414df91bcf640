#include "harness/store/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/checkpoints/checkpoint.hpp"
#include "harness/checkpoints/training_log.hpp"
#include "harness/io/files.hpp"
#include "harness/plugin/named_files.hpp"
#include "harness/store/run_store.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::is_regular_file(one, absent) && fs::equivalent(one, other == "-" ? "/dev/stdin" : other, absent);
}

/// The files of the run, training or study that the folder holds, if any.
Paths stored_files_in(const fs::path& folder) {
  Paths files = fs::exists(folder / kManifestFile) ? files_of_run(folder) : Paths{};
  if (fs::exists(folder / checkpoints::kRecipeFile) || fs::exists(folder / checkpoints::kProvenanceFile)) {
    for (const char* name : {checkpoints::kRecipeFile, checkpoints::kLogFile, checkpoints::kProvenanceFile,
                             checkpoints::kAdapterConfig, checkpoints::kAdapterWeights}) {
      files.push_back(folder / name);
    }
  }
  if (const std::string store = folder / kStudyStoreFile; fs::exists(store)) {
    files.insert(files.end(), {folder / kStudyRecordFile, folder / kStudyTokenFile, store, store + "-wal",
                               store + "-shm"});
  }
  return files;
}

}  // namespace

Paths inputs_of(const Manifest& manifest) {
  const Settings& settings = manifest.settings;
  Paths inputs{settings.data, settings.tasks, settings.policy.argument()};
  if (!settings.data.empty()) {
    for (const auto& [name, checksum] : manifest.data_checksums) {
      const fs::path beside = fs::path(settings.data).parent_path() / name;
      inputs.insert(inputs.end(), {beside, beside.string() + ".gz"});
    }
  }
  for (const auto& [option, value] : manifest.operation) {
    if (option.ends_with(".prompt")) {
      inputs.emplace_back(value);
    }
  }
  if (settings.policy.kind() == Spec::Kind::kProgram) {
    std::ranges::copy(plugins::named_paths(settings.policy.argument()), std::back_inserter(inputs));
  }
  return inputs;
}

Paths inputs_of_runs(const std::vector<std::string>& folders) {
  Paths inputs;
  for (const std::string& folder : folders) {
    for (const fs::path& run : folders_with(folder, kManifestFile)) {
      std::ranges::copy(inputs_of(read_manifest(run)), std::back_inserter(inputs));
    }
  }
  return inputs;
}

void check_not_inputs(const Paths& outputs, const Paths& inputs) {
  std::set<fs::path> seen;
  for (const fs::path& output : outputs) {
    if (std::ranges::any_of(inputs, [&](const fs::path& input) { return is_same_file(output, input); })) {
      throw InputError(fmt::format(
          "{} is an input, and would be overwritten; choose another place for the output", output.string()));
    }
    if (!fs::is_other(output) && !seen.insert(fs::weakly_canonical(fs::absolute(output))).second) {
      throw InputError(fmt::format("{} is named for two outputs", output.string()));
    }
  }
}

void check_outputs(const std::vector<std::string>& outputs, const Paths& inputs) {
  Paths files;
  Paths kept = inputs;
  for (const std::string& output : outputs) {
    if (!output.empty() && output != "-") {
      files.emplace_back(output);
      std::ranges::copy(stored_files_in(fs::absolute(output).parent_path()), std::back_inserter(kept));
    }
  }
  check_not_inputs(files, kept);
}

}  // namespace querist
