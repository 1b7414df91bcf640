#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/core/options.hpp"
#include "harness/io/document.hpp"
#include "harness/io/json.hpp"

namespace querist::checkpoints {

constexpr const char* kProvenanceFile = "querist_training.json";
/// The format version of kProvenanceFile, and of the other files in a training's folder.
constexpr int kTrainingFormat = 1;

using BySuite = std::map<std::string, std::set<std::string>>;

/// Tasks that a checkpoint has met.
struct SeenTasks {
  BySuite clusters;
  /// Hashes of the tasks' texts, by which a task is recognised under any id or suite name.
  BySuite contents;
};

/// A marker in `SeenTasks::contents`, for a suite of which some clusters were recorded by their ids alone.
constexpr const char* kByIdAlone = "ids";

/// How a checkpoint came about.
struct Provenance {
  std::string base_identity;
  std::size_t step = 0;
  /// The training's settings, keyed by flag, as in "--set policy.history".
  OptionValues settings;
  SeenTasks trained_on;
  /// The tasks that were used to choose this checkpoint among the others of its training.
  SeenTasks validated_on;

  /// Adds the tasks seen by the checkpoint that this training started from.
  void inherit(const Provenance& earlier);
};

/// The option policy.on_trained, which says whether a checkpoint may be scored on its own training tasks.
OptionSpec on_trained_option();

std::string provenance_json(const Provenance& provenance);
/// Reads the folder's kProvenanceFile. The result is empty if there is no such file.
Provenance provenance_in(const std::filesystem::path& folder);

/// Throws an InputError unless the record's format is kTrainingFormat.
void check_training_format(const Json& record);

}  // namespace querist::checkpoints
