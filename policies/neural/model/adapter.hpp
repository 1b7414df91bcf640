#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "policies/neural/model/config.hpp"
#include "policies/neural/model/tensor_fwd.hpp"

namespace querist::checkpoints {
struct Checkpoint;
}  // namespace querist::checkpoints

namespace querist::neural {

class Decoder;

struct LoraSettings {
  std::int64_t rank = 0;
  double alpha = 0;
  /// If true, the update is scaled by alpha / sqrt(rank), and not by alpha / rank.
  bool is_rank_stabilized = false;
  /// The projections that get an update, such as "q_proj".
  std::vector<std::string> targets;

  [[nodiscard]] bool covers(const Projection& projection) const;
};

/// A LoRA adapter, in PEFT's terms and files. Its numbers have 32 bits, whatever the decoder's have.
class Adapter {
 public:
  /// Makes an empty adapter, which changes nothing and has nothing to train.
  Adapter();
  /// Makes a new adapter, which changes nothing until it is trained.
  Adapter(const Decoder& decoder, LoraSettings settings, std::uint64_t seed);
  Adapter(const Decoder& decoder, const std::filesystem::path& folder);
  Adapter(const Adapter&) = delete;
  Adapter(Adapter&&) noexcept;
  Adapter& operator=(const Adapter&) = delete;
  Adapter& operator=(Adapter&&) noexcept;
  ~Adapter();

  void write(const std::filesystem::path& folder, const checkpoints::Checkpoint& start) const;

  /// The trainable matrices: for each adapted module, LoRA's A and then its B.
  [[nodiscard]] const std::vector<at::Tensor>& parameters() const { return parameters_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Returns two matrices for each Product of the layer, as `FrozenMatrix::apply` takes them. Both are
  /// undefined where the adapter leaves that product alone.
  [[nodiscard]] std::vector<at::Tensor> factors(const Decoder& decoder, std::size_t layer) const;

 private:
  /// What PEFT puts before a module's name.
  static constexpr const char* kPeftPrefix = "base_model.model.";

  /// Visits each projection with its name within the model's body, as in "layers.0.mlp.up_proj".
  static void for_each_module(const Config& config,
                              const std::function<void(const std::string&, const Projection&)>& visit);
  void add(const Decoder& decoder, const std::string& module, const at::Tensor& down, const at::Tensor& up);

  LoraSettings settings_;
  std::vector<std::string> names_;
  std::vector<at::Tensor> parameters_;
  /// For each module's name within the body, the index of its A in `parameters_`.
  std::map<std::string, std::size_t> positions_;
  /// The start of those modules' names in transformers.
  std::string body_;
  /// Whether a target's short name would also match modules outside the body, such as a vision tower's.
  bool has_namesakes_ = false;
};

}  // namespace querist::neural
