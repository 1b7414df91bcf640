#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/core/options.hpp"
#include "harness/io/document.hpp"
#include "harness/io/json.hpp"

namespace querist::checkpoints {

constexpr const char* kProvenanceFile = "querist_training.json";
/// The version of that file, and of the others in a training's folder.
constexpr int kTrainingFormat = 1;

using BySuite = std::map<std::string, std::set<std::string>>;

/// Tasks that a checkpoint has met.
struct SeenTasks {
  BySuite clusters;
  /// Hashes of what those tasks say, by which they are known under any name.
  BySuite contents;
};

/// Stands among a suite's contents where some of its clusters were recorded by their ids alone.
constexpr const char* kByIdAlone = "ids";

/// How a checkpoint came about.
struct Provenance {
  std::string base_identity;
  std::size_t step = 0;
  /// By flag, as in "--set policy.history".
  OptionValues settings;
  SeenTasks trained_on;
  /// Those that chose it among the others of its training.
  SeenTasks validated_on;

  /// Adds the clusters of the checkpoint that it started from.
  void inherit(const Provenance& earlier);
};

/// policy.on_trained.
OptionSpec on_trained_option();

std::string provenance_json(const Provenance& provenance);
/// Empty for a folder that has no such file.
Provenance provenance_in(const std::filesystem::path& folder);

/// Throws an InputError for a record of a later format.
void check_training_format(const Json& record);

}  // namespace querist::checkpoints
