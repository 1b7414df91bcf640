#pragma once

#include <filesystem>
#include <string>

#include "policies/neural/model/decoder.hpp"

namespace querist::neural {

struct Placement {
  /// "auto", "cpu", "cuda" or "cuda:N".
  std::string device = "auto";
  /// Uses bf16 on the processor, as on a GPU, so that the bf16 path can be tested without one.
  bool forces_bf16 = false;
};

/// Reads a Hugging Face folder: in fp32 on the processor, and in bf16 on a GPU.
Decoder read_decoder(const std::filesystem::path& folder, const Placement& placement);

}  // namespace querist::neural
