#include "policies/neural/model/layout.hpp"

#include <ATen/ATen.h>

#include "policies/neural/kernels/ops/attention.hpp"
#include "policies/neural/kernels/ops/layers.hpp"

namespace querist::neural {
namespace {

/// All that the layers of one kind need to attend, in one pass.
struct KindPlan {
  Attend attend;
  /// Both are undefined where there is no rotary embedding. The sines are negated for the first half of a
  /// head, as `rotary` expects.
  at::Tensor cosines;
  at::Tensor sines;

  void add_angles(const std::vector<float>& positions, const std::vector<float>& frequencies,
                  const at::Tensor& like) {
    const at::Tensor angles =
        at::outer(at::tensor(positions).to(like.device()), at::tensor(frequencies).to(like.device()))
            .unsqueeze(1);
    cosines = angles.cos().repeat({1, 1, 2}).to(like.dtype());
    sines = at::cat({-angles.sin(), angles.sin()}, 2).to(like.dtype());
  }
};

}  // namespace

struct Layout::Plan {
  at::Tensor tokens;
  at::Tensor slots;
  std::vector<KindPlan> kinds;
};

Layout::Layout(std::span<const Chain> chains, const Config& config, const at::Tensor& like) {
  Tokens ids;
  std::vector<Slot> own;
  std::vector<float> positions;
  std::vector<Run> runs;
  for (const Chain& chain : chains) {
    ids.insert(ids.end(), chain.tokens.begin(), chain.tokens.end());
    for (std::size_t at = chain.path.size() - chain.tokens.size(); at < chain.path.size(); ++at) {
      own.push_back(chain.path[at]);
      positions.push_back(static_cast<float>(at));
    }
    runs.push_back({.path = chain.path, .rows = chain.tokens.size()});
  }
  Plan plan{.tokens = at::tensor(ids).to(like.device()), .slots = at::tensor(own).to(like.device())};
  const Heads heads{.key_heads = config.key_heads,
                    .group = config.heads / config.key_heads,
                    .size = config.head_size,
                    .scale = static_cast<float>(1 / std::sqrt(config.score_scalar)),
                    .cap = static_cast<float>(config.score_cap)};
  for (const checkpoints::LayerKind& kind : config.kinds) {
    KindPlan& part = plan.kinds.emplace_back();
    part.attend = plan_attention(runs, heads, kind.window, like);
    if (!kind.frequencies.empty()) {
      part.add_angles(positions, kind.frequencies, like);
    }
  }
  plan_ = std::make_shared<const Plan>(std::move(plan));
}

const at::Tensor& Layout::tokens() const { return plan_->tokens; }

const at::Tensor& Layout::slots() const { return plan_->slots; }

at::Tensor Layout::rotate(std::size_t kind, const at::Tensor& heads) const {
  const KindPlan& plan = plan_->kinds[kind];
  return plan.cosines.defined() ? rotary(heads, plan.cosines, plan.sines) : heads;
}

at::Tensor Layout::attend(std::size_t kind, const at::Tensor& queries, const at::Tensor& memory) const {
  return plan_->kinds[kind].attend(queries, memory).flatten(1);
}

}  // namespace querist::neural
