#include "policies/neural/model/decoder_files.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include "harness/checkpoints/checkpoint.hpp"
#include "harness/core/numbers.hpp"
#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/ops/onednn.hpp"
#include "policies/neural/model/host_memory.hpp"
#include "policies/neural/model/runtime.hpp"
#include "policies/neural/model/safetensors.hpp"

namespace querist::neural {
namespace {

at::TensorOptions options_for(const Placement& placement) {
  const std::string& name = placement.device;
  if (name == "cpu" || (name == "auto" && visible_gpus() == 0)) {
    const bool is_bf16 = placement.forces_bf16 || (placement.prefers_bf16 && has_bf16_instructions());
    return at::dtype(is_bf16 ? at::kBFloat16 : at::kFloat);
  }
  const std::optional<int> card =
      name.starts_with("cuda:") ? parse_number<int>(name.substr(5)) : std::nullopt;
  if (name != "auto" && name != "cuda" &&
      !(card >= 0 && card <= std::numeric_limits<at::DeviceIndex>::max())) {
    throw InputError(fmt::format("the device is auto, cpu, cuda or cuda:N, not {}", quote(name)));
  }
  return at::dtype(at::kBFloat16)
      .device(at::kCUDA, static_cast<at::DeviceIndex>(card.value_or(placement.usual_card)));
}

}  // namespace

int visible_gpus() { return static_cast<int>(at::hasCUDA() ? at::getNumGPUs() : 0); }

Hardware hardware_for(const Placement& placement) {
  const at::TensorOptions options = options_for(placement);
  Hardware hardware{.is_gpu = options.device().is_cuda(), .number_bytes = options.dtype().itemsize()};
  if (!hardware.is_gpu) {
    hardware.free_bytes = free_host_memory();
  } else if (options.device().index() < visible_gpus()) {
    hardware.free_bytes = free_gpu_memory(options.device().index());
  }
  return hardware;
}

Decoder read_decoder(const std::filesystem::path& folder, const Placement& placement) {
  Config config(checkpoints::read_architecture(read_document(folder / "config.json")));
  const at::TensorOptions options = options_for(placement);
  if (const at::Device device = options.device(); device.is_cuda() && device.index() >= visible_gpus()) {
    throw InputError(fmt::format("there is no device {}: this build of libtorch finds {} CUDA devices",
                                 device.str(), visible_gpus()));
  }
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
