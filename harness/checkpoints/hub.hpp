#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "harness/core/errors.hpp"

namespace querist::checkpoints {

/// The snapshot of ORG/NAME or ORG/NAME@REVISION in the standard Hugging Face cache. It downloads what is
/// missing of the files that a decoder reads, unless $HF_HUB_OFFLINE is set. A model whose config.json the
/// decoder does not support is refused before its weights are downloaded.
std::filesystem::path hub_snapshot(const std::string& model, const Warn& warn);

/// The same, but it downloads no weights.
std::filesystem::path hub_settings(const std::string& model, const Warn& warn);

struct PinnedFile {
  std::string name;
  std::string sha256;
  std::uint64_t bytes;
};

/// Some files of one commit of ORG/NAME.
struct PinnedModel {
  std::string name;
  std::string commit;
  std::vector<PinnedFile> files;
};

/// Returns the folder of the model's commit in the Hugging Face cache. It downloads the files that are
/// missing, and keeps only those whose checksums match. When none is missing, it makes no network call.
std::filesystem::path pinned_snapshot(const PinnedModel& model, const Warn& warn);

/// The folder of the cache that holds all of ORG/NAME, whether or not it exists yet.
std::filesystem::path hub_folder(const std::string& model);

}  // namespace querist::checkpoints
