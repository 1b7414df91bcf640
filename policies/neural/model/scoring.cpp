#include "policies/neural/model/scoring.hpp"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

namespace querist::neural {
namespace {

/// Adds up the packs' gradients in fp64. The rounded sum then all but never depends on the order of the
/// packs, or on which process took which.
class GradientSum {
 public:
  explicit GradientSum(const std::vector<at::Tensor>& parameters) : parameters_(parameters) {
    std::vector<std::int64_t> sizes;
    std::ranges::transform(parameters, std::back_inserter(sizes), &at::Tensor::numel);
    all_ = parameters.at(0).new_zeros({c10::sum_integers(sizes)}, at::kDouble);
    parts_ = all_.split_with_sizes(sizes);
  }

  /// Takes the gradients away from the parameters.
  void take() const {
    for (std::size_t at = 0; at < parts_.size(); ++at) {
      parts_[at].view_as(parameters_[at]).add_(std::exchange(parameters_[at].mutable_grad(), {}));
    }
  }

  void hand_back(const Team& team) const {
    team.sum(all_);
    for (std::size_t at = 0; at < parts_.size(); ++at) {
      parameters_[at].mutable_grad() = parts_[at].view_as(parameters_[at]).to(at::kFloat);
    }
  }

 private:
  std::vector<at::Tensor> parameters_;
  at::Tensor all_;
  std::vector<at::Tensor> parts_;
};

/// Goes through packs: forward, and with a loss also backward.
class Scorer {
 public:
  Scorer(const Decoder& decoder, const Adapter& adapter, Scoring scoring, PackLoss loss)
      : decoder_(&decoder), adapter_(&adapter), scoring_(std::move(scoring)), loss_(std::move(loss)) {}

  [[nodiscard]] TokenValues score(std::span<const Sequence> sequences) const {
    const at::AutoGradMode gradients(static_cast<bool>(loss_));
    std::vector<std::int64_t> starts{0};
    for (const Sequence& sequence : sequences) {
      starts.push_back(starts.back() + static_cast<std::int64_t>(sequence.scored()));
    }
    const at::Tensor all = at::zeros({starts.back()}, at::kDouble);
    auto* const numbers = all.data_ptr<double>();
    const auto gradient = loss_ ? std::make_optional<GradientSum>(adapter_->parameters()) : std::nullopt;
    const std::vector<Pack> packs = pack_sequences(sequences, scoring_.pack_tokens);
    const Team& team = scoring_.team;
    for (std::size_t at = team.rank; at < packs.size(); at += team.size) {
      const at::Tensor found = score_pack(decoder_->lay_out(packs[at].chains), packs[at].targets).cpu();
      for (const auto* value = found.const_data_ptr<float>(); const Target& target : packs[at].targets) {
        (numbers + starts[target.sequence])[target.position] = *value++;
      }
      if (gradient) {
        gradient->take();
      }
    }
    if (gradient) {
      gradient->hand_back(team);
    }
    team.sum(all);
    TokenValues values;
    for (std::size_t at = 0; at < sequences.size(); ++at) {
      values.emplace_back(numbers + starts[at], numbers + starts[at + 1]);
    }
    return values;
  }

 private:
  [[nodiscard]] at::Tensor run_layer(std::size_t number, const at::Tensor& rows, const Layout& layout) const {
    return decoder_->layer(number, rows, layout, adapter_->factors(*decoder_, number));
  }

  [[nodiscard]] at::Tensor score_pack(const Layout& layout, std::span<const Target> targets) const {
    const bool recomputes = loss_ && scoring_.checkpoints_activations;
    std::vector<at::Tensor> inputs;
    at::Tensor rows = decoder_->embed(layout);
    for (std::size_t number = 0; number < decoder_->config().layers; ++number) {
      const at::AutoGradMode gradients(loss_ && !recomputes);
      if (recomputes) {
        inputs.push_back(rows);
      }
      rows = run_layer(number, rows, layout);
    }
    const at::Tensor picked = pick(recomputes ? rows.requires_grad_() : rows, targets);
    if (loss_) {
      loss_(targets, picked).backward();
    }
    for (; !inputs.empty(); inputs.pop_back()) {
      const at::Tensor input = inputs.back().requires_grad_();
      run_layer(inputs.size() - 1, input, layout).backward(rows.grad());
      rows = input;
    }
    return picked.detach();
  }

  /// Rollouts that start alike score the same token on the same row, which is projected once.
  [[nodiscard]] at::Tensor pick(const at::Tensor& rows, std::span<const Target> targets) const {
    Picks picks;
    std::vector<std::int64_t> places;
    for (const Target& target : targets) {
      if (picks.rows.empty() || target.row != picks.rows.back() || target.token != picks.tokens.back()) {
        picks.rows.push_back(target.row);
        picks.tokens.push_back(target.token);
      }
      places.push_back(std::ssize(picks.rows) - 1);
    }
    return decoder_->log_probabilities(rows, picks, scoring_.temperature)
        .index_select(0, at::tensor(places).to(rows.device()));
  }

  const Decoder* decoder_;
  const Adapter* adapter_;
  Scoring scoring_;
  PackLoss loss_;
};

}  // namespace

TokenValues log_probabilities(const Decoder& decoder, const Adapter& adapter,
                              std::span<const Sequence> sequences, const Scoring& scoring) {
  return Scorer(decoder, adapter, scoring, {}).score(sequences);
}

TokenValues backpropagate(const Decoder& decoder, const Adapter& adapter, std::span<const Sequence> sequences,
                          const Scoring& scoring, const PackLoss& loss) {
  return Scorer(decoder, adapter, scoring, loss).score(sequences);
}

}  // namespace querist::neural
