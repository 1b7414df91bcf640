#include "policies/neural/model/decoder_files.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include "harness/checkpoints/checkpoint.hpp"
#include "harness/core/numbers.hpp"
#include "policies/neural/kernels/ops/onednn.hpp"
#include "policies/neural/model/runtime.hpp"
#include "policies/neural/model/safetensors.hpp"

namespace querist::neural {
namespace {

at::TensorOptions options_for(const Placement& placement) {
  const auto cards = static_cast<int>(at::hasCUDA() ? at::getNumGPUs() : 0);
  const std::string& name = placement.device;
  if (name == "cpu" || (name == "auto" && cards == 0)) {
    const bool is_bf16 = placement.forces_bf16 || (placement.prefers_bf16 && has_bf16_instructions());
    return at::dtype(is_bf16 ? at::kBFloat16 : at::kFloat);
  }
  const std::optional<int> card =
      name.starts_with("cuda:") ? parse_number<int>(name.substr(5)) : std::nullopt;
  if (name != "auto" && name != "cuda" && !(card >= 0)) {
    throw InputError(fmt::format("the device is auto, cpu, cuda or cuda:N, not {}", quote(name)));
  }
  if (card.value_or(0) >= cards) {
    throw InputError(
        fmt::format("there is no device {}: this build of libtorch finds {} CUDA devices", name, cards));
  }
  return at::dtype(at::kBFloat16).device(at::kCUDA, static_cast<at::DeviceIndex>(card.value_or(0)));
}

}  // namespace

Decoder read_decoder(const std::filesystem::path& folder, const Placement& placement) {
  Config config(checkpoints::read_architecture(read_document(folder / "config.json")));
  const at::TensorOptions options = options_for(placement);
  TensorFiles files(checkpoints::weight_files(folder));
  files.leave_out(config.idle_modules);
  const checkpoints::Naming naming = files.naming_among(config.namings, "");
  config.ties_embeddings = config.ties_embeddings && !files.has(naming.head + "weight");
  const auto source = [&](const std::string& name, const Shape& shape) {
    // Converting a large matrix leaves gaps in the heap that the next one does not fit.
    if (constexpr std::int64_t kLarge = 1 << 22; c10::multiply_integers(shape) >= kLarge) {
      release_free_memory();
    }
    return files.take(name, shape).to(options);
  };
  Decoder decoder(std::move(config), source, naming);
  files.expect_all_taken();
  return decoder;
}

}  // namespace querist::neural
