#include "policies/neural/model/adapter.hpp"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include <ranges>

#include "policies/neural/model/decoder.hpp"

namespace querist::neural {
namespace {

std::string module_name(std::size_t layer, const Projection& projection) {
  return "layers." + std::to_string(layer) + "." + projection.name;
}

}  // namespace

bool LoraSettings::covers(const Projection& projection) const {
  return std::ranges::find(targets, projection.short_name()) != targets.end();
}

void Adapter::for_each_module(const Config& config,
                              const std::function<void(const std::string&, const Projection&)>& visit) {
  for (std::size_t layer = 0; layer < config.layers; ++layer) {
    for (const Projection& projection : std::views::join(config.products)) {
      visit(module_name(layer, projection), projection);
    }
  }
}

Adapter::Adapter() = default;
Adapter::Adapter(Adapter&&) noexcept = default;
Adapter& Adapter::operator=(Adapter&&) noexcept = default;
Adapter::~Adapter() = default;

Adapter::Adapter(const Decoder& decoder, LoraSettings settings, std::uint64_t seed)
    : settings_(std::move(settings)) {
  const at::Generator generator = at::detail::createCPUGenerator(seed);
  for_each_module(decoder.config(), [&](const std::string& module, const Projection& projection) {
    if (settings_.covers(projection)) {
      const double bound = 1 / std::sqrt(projection.inputs);
      add(decoder, module, at::empty({settings_.rank, projection.inputs}).uniform_(-bound, bound, generator),
          at::zeros({projection.outputs, settings_.rank}));
    }
  });
}

void Adapter::add(const Decoder& decoder, const std::string& module, const at::Tensor& down,
                  const at::Tensor& up) {
  body_ = decoder.config().namings.front().body;
  has_namesakes_ = !decoder.config().idle_modules.empty();
  positions_[module] = parameters_.size();
  for (const auto& [suffix, matrix] : {std::pair{".lora_A.weight", down}, {".lora_B.weight", up}}) {
    names_.push_back(kPeftPrefix + body_ + module + suffix);
    parameters_.push_back(matrix.to(decoder.embeddings().device(), at::kFloat).requires_grad_());
  }
}

std::vector<at::Tensor> Adapter::factors(const Decoder& decoder, std::size_t layer) const {
  const auto rank = static_cast<double>(settings_.rank);
  const double scale = settings_.alpha / (settings_.is_rank_stabilized ? std::sqrt(rank) : rank);
  const at::ScalarType type = decoder.embeddings().scalar_type();
  std::vector<at::Tensor> factors;
  for (const std::vector<Projection>& product : decoder.config().products) {
    std::vector<at::Tensor> downs;
    std::vector<at::Tensor> ups;
    for (const Projection& projection : product) {
      if (const auto found = positions_.find(module_name(layer, projection)); found != positions_.end()) {
        downs.push_back(parameters_[found->second]);
        ups.push_back(parameters_[found->second + 1]);
      } else {
        ups.push_back(decoder.embeddings().new_zeros({projection.outputs, 0}, at::dtype(at::kFloat)));
      }
    }
    factors.push_back(downs.empty() ? at::Tensor() : at::cat(downs).to(type));
    factors.push_back(downs.empty() ? at::Tensor() : (at::block_diag(ups) * scale).to(type));
  }
  return factors;
}

}  // namespace querist::neural
