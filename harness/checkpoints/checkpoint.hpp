#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/checkpoints/provenance.hpp"
#include "harness/core/errors.hpp"

// Finds a local model's files and identifies them, without loading its weights. The harness uses this to name
// the model in a run, and the neural code to know which files to load.
namespace querist::checkpoints {

constexpr const char* kAdapterConfig = "adapter_config.json";
constexpr const char* kAdapterWeights = "adapter_model.safetensors";
constexpr const char* kWeightsIndex = "model.safetensors.index.json";
/// The files that, together with the weights, decide a checkpoint's replies. An adapter may bring its own.
constexpr std::array kSettingsFiles{
    "config.json",           "generation_config.json",  "tokenizer.json",
    "tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja"};
/// The advice that ends every error about something that the built-in decoder cannot do.
constexpr std::string_view kServeInstead =
    "serve the model with vLLM or llama-server, and name it as NAME@URL";

/// Whether a MODEL is a folder or hf:ORG/NAME, and not NAME@URL.
bool is_local(std::string_view model);

struct Checkpoint {
  /// The folder with the whole weights and the tokenizer.
  std::filesystem::path base;
  /// How transformers names the base: ORG/NAME, or an absolute path.
  std::string base_name;
  /// The base's commit, where it comes from the hub.
  std::string base_commit;
  /// The folder of a LoRA adapter on that base, or empty.
  std::filesystem::path adapter;
  /// "sha256:" and a hash of the files that decide its replies, wherever they lie.
  std::string identity;
  std::string base_identity;
  /// Empty unless Querist trained the checkpoint.
  Provenance provenance;

  /// The adapter's file of that name if it has one, else the base's.
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& name) const;
};

/// Finds the checkpoint in a folder, or downloads the one that hf:ORG/NAME names.
Checkpoint locate(const std::string& model, const Warn& warn);

/// Finds only the checkpoint's small files. It neither downloads nor reads weights, so it has no identity.
Checkpoint locate_settings(const std::string& model, const Warn& warn);

/// Throws an InputError if the folder lacks the configuration or the tokenizer of a whole model.
void check_has_settings(const std::filesystem::path& folder);

/// The safetensors files of a whole model.
std::vector<std::filesystem::path> weight_files(const std::filesystem::path& folder);

}  // namespace querist::checkpoints
