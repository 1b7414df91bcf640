#include "harness/checkpoints/checkpoint.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <ctime>
#include <set>

#include "harness/checkpoints/hub.hpp"
#include "harness/core/hash.hpp"
#include "harness/io/files.hpp"
#include "harness/io/json.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::checkpoints {
namespace {

namespace fs = std::filesystem;

/// Hashing a large model takes a minute, so a large file's checksum is kept under its change time, which
/// no program can set. A file that has just changed might change again within the same tick.
std::string checksum_of(const fs::path& file) {
  constexpr off_t kLarge = off_t{64} << 20U;
  constexpr std::size_t kDigits = 64;
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || status.st_size < kLarge ||
      std::time(nullptr) < status.st_ctim.tv_sec + 5) {
    return sha256_of_file(file);
  }
  const fs::path memo = cache_folder() / "checksums-1" /
                        sha256(fmt::format("{} {} {} {}.{}", fs::canonical(file).string(), status.st_ino,
                                           status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
  if (std::error_code absent; fs::file_size(memo, absent) == kDigits) {
    return read_bytes(memo);
  }
  std::string checksum = sha256_of_file(file);
  try {
    write_atomically(make_folder(memo.parent_path()) / memo.filename(), checksum);
  } catch (const std::runtime_error&) {
    return checksum;  // A cache that cannot be written only costs time.
  }
  return checksum;
}

void add_settings_files(Digest& digest, const fs::path& folder) {
  for (const char* name : kSettingsFiles) {
    digest.add(fs::exists(folder / name) ? checksum_of(folder / name) : "");
  }
}

fs::path folder_of(const std::string& model, const Warn& warn) {
  if (model.starts_with("hf:")) {
    return hub_snapshot(model.substr(3), warn);
  }
  if (!fs::is_directory(model)) {
    throw InputError(
        fmt::format("{} is no folder. A model is written NAME@URL, as in qwen@http://127.0.0.1:8000/v1, or "
                    "hf:ORG/NAME, or is "
                    "a checkpoint's folder",
                    quote(model)));
  }
  return fs::canonical(model);
}

Checkpoint whole_model(const std::string& model, const fs::path& folder) {
  check_has_settings(folder);
  Digest digest;
  add_settings_files(digest, folder);
  for (const fs::path& file : weight_files(folder)) {
    digest.add(checksum_of(file));
  }
  const bool from_hub = model.starts_with("hf:");
  const std::string identity = "sha256:" + digest.hex();
  return {.base = folder,
          .base_name = from_hub ? split(model.substr(3), "@").front() : folder.string(),
          .base_commit = from_hub ? folder.filename() : "",
          .identity = identity,
          .base_identity = identity,
          .provenance = provenance_in(folder)};
}

std::string base_model_of(const Json& config, const fs::path& adapter) {
  std::string name = config["base_model_name_or_path"].text();
  if (!name.empty() && fs::is_directory(adapter / name)) {
    return adapter / name;
  }
  if (fs::is_directory(name)) {
    return name;
  }
  if (split(name, "/").size() != 2 || name.starts_with('/') || name.starts_with('.')) {
    config["base_model_name_or_path"].fail(fmt::format(
        "the base model {} is not there; write its folder, or its ORG/NAME, in this field", quote(name)));
  }
  const std::optional<Json> revision = config.find("revision");
  return "hf:" + name + (revision ? "@" + revision->text() : "");
}

}  // namespace

bool is_local(std::string_view model) { return !contains(model, "://"); }

std::optional<fs::path> Checkpoint::find(const std::string& name) const {
  for (const fs::path& folder : {adapter, base}) {
    if (!folder.empty() && fs::exists(folder / name)) {
      return folder / name;
    }
  }
  return std::nullopt;
}

void check_has_settings(const fs::path& folder) {
  for (const char* name : {"config.json", "tokenizer.json"}) {
    if (!fs::exists(folder / name)) {
      throw InputError(fmt::format("{}: there is no {}{}", folder.string(), name,
                                   fs::exists(folder / "recipe.json")
                                       ? ", since its training has not ended; name one of its step folders"
                                       : ", so it is no checkpoint that Querist can load"));
    }
  }
}

std::vector<fs::path> weight_files(const fs::path& folder) {
  if (fs::exists(folder / "model.safetensors")) {
    return {folder / "model.safetensors"};
  }
  if (!fs::exists(folder / kWeightsIndex)) {
    throw InputError(
        fmt::format("{}: there is no model.safetensors, nor an index of shards; for other formats, {}",
                    folder.string(), kServeInstead));
  }
  std::set<fs::path> shards;
  for (const auto& [tensor, shard] :
       Json::parse(read_document(folder / kWeightsIndex))["weight_map"].members()) {
    if (contains(shard.text(), "/") || !fs::is_regular_file(folder / shard.text())) {
      shard.fail(fmt::format("the shard {} is not in the folder", quote(shard.text())));
    }
    shards.insert(folder / shard.text());
  }
  return {shards.begin(), shards.end()};
}

Checkpoint locate(const std::string& model, const Warn& warn) {
  const fs::path folder = folder_of(model, warn);
  if (!fs::exists(folder / kAdapterConfig)) {
    return whole_model(model, folder);
  }
  if (!fs::exists(folder / kAdapterWeights)) {
    throw InputError(
        fmt::format("{}: there is an {}, but no {}", folder.string(), kAdapterConfig, kAdapterWeights));
  }
  const Json config = Json::parse(read_document(folder / kAdapterConfig));
  const std::string base = base_model_of(config, folder);
  Checkpoint checkpoint = whole_model(base, folder_of(base, warn));
  checkpoint.adapter = folder;

  Digest digest;
  digest.add(checkpoint.base_identity).add(checksum_of(folder / kAdapterWeights));
  add_settings_files(digest, folder);
  for (const auto& [key, value] : config.members()) {
    digest.add(key).add(key == "base_model_name_or_path" || key == "revision" ? "" : value.dump());
  }
  checkpoint.identity = "sha256:" + digest.hex();

  Provenance own = provenance_in(folder);
  if (!own.base_identity.empty() && own.base_identity != checkpoint.base_identity) {
    throw InputError(fmt::format("{}: the adapter was trained on another base model than the one now at {}",
                                 folder.string(), checkpoint.base.string()));
  }
  own.inherit(checkpoint.provenance);
  checkpoint.provenance = std::move(own);
  return checkpoint;
}

Checkpoint locate_settings(const std::string& model, const Warn& warn) {
  const auto settings_of = [&](const std::string& name) {
    return name.starts_with("hf:") ? hub_settings(name.substr(3), warn) : folder_of(name, warn);
  };
  const fs::path folder = settings_of(model);
  Checkpoint checkpoint{.base = folder, .provenance = provenance_in(folder)};
  if (fs::exists(folder / kAdapterConfig)) {
    checkpoint.adapter = folder;
    checkpoint.base = settings_of(base_model_of(Json::parse(read_document(folder / kAdapterConfig)), folder));
  }
  check_has_settings(checkpoint.base);
  return checkpoint;
}

}  // namespace querist::checkpoints
