#include "harness/encoders/model_files.hpp"

#include <fmt/format.h>

#include "harness/core/hash.hpp"

namespace querist::encoders {

std::string identity_of(const checkpoints::PinnedModel& model) {
  std::string identity = fmt::format("{}@{}", model.name, model.commit);
  for (const checkpoints::PinnedFile& file : model.files) {
    identity += fmt::format(" {}:{}", file.name, file.sha256);
  }
  return identity;
}

std::filesystem::path fetch_model(const checkpoints::PinnedModel& model, const Warn& warn) {
  try {
    return checkpoints::pinned_snapshot(model, warn);
  } catch (const NoRoom&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw NoEncoder(fmt::format(
        "the model {} is not in {}, and cannot be downloaded: {}. Run `querist data fetch encoders` on a "
        "connected machine, and copy that folder here or set HF_HOME to a cache that has it. Only runs with "
        "the fixtures, `--user scripted --judge lexical`, need no model",
        model.name, checkpoints::hub_folder(model.name).string(), error.what()));
  }
}

std::filesystem::path checked_model(const checkpoints::PinnedModel& model, const Warn& warn) {
  const std::filesystem::path snapshot = fetch_model(model, warn);
  for (const checkpoints::PinnedFile& file : model.files) {
    const std::string path = snapshot / file.name;
    if (const std::string checksum = sha256_of_file(path); checksum != file.sha256) {
      throw NoEncoder(
          fmt::format("{}: it is damaged, since its SHA-256 is {}, not {}. Delete it, and run "
                      "`querist data fetch encoders`",
                      path, checksum, file.sha256));
    }
  }
  return snapshot;
}

}  // namespace querist::encoders
