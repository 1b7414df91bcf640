#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "policies/neural/model/decoder.hpp"

namespace querist::neural {

struct Placement {
  /// "auto", "cpu", "cuda" or "cuda:N".
  std::string device = "auto";
  /// Uses bf16 on a processor that has instructions for it, where it is faster.
  bool prefers_bf16 = false;
  /// Uses bf16 on any processor, so that the bf16 path is tested everywhere.
  bool forces_bf16 = false;
  /// The card that "auto" and "cuda" choose.
  int usual_card = 0;
};

int visible_gpus();

struct Hardware {
  bool is_gpu = false;
  /// The size of a weight.
  std::size_t number_bytes = 0;
  /// Unset for a GPU that this machine lacks.
  std::optional<std::size_t> free_bytes;
};

/// Says where a model would be put, even if that is a GPU that this machine lacks.
Hardware hardware_for(const Placement& placement);

/// Reads a Hugging Face folder: in bf16 on a GPU, and by default in fp32 on the processor.
Decoder read_decoder(const std::filesystem::path& folder, const Placement& placement);

}  // namespace querist::neural
