#include "policies/neural/model/layout.hpp"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>

#include <map>
#include <span>

#include "policies/neural/kernels/attend_one.hpp"
#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/ops/layers.hpp"

namespace querist::neural {
namespace {

using Path = std::span<const Slot>;

/// How a query and a key make a score; see `score_scalar` and `score_cap` in Architecture.
struct ScoreRule {
  double scalar = 0;
  double cap = 0;
};

/// On the processor, libtorch's fused attention gains nothing from bf16, and its plain products do. Those
/// keep all their scores, so the keys must be few.
bool is_faster_unfused(const at::Tensor& memory) {
  constexpr std::int64_t kMostKeys = 1024;
  return memory.is_cpu() && memory.scalar_type() == at::kBFloat16 && memory.size(1) <= kMostKeys;
}

/// The heads that share a key head become further queries of it. Takes [batch, rows, heads, size] and
/// [batch, length, 2 x key heads, size]. A rule with a cap needs a mask.
at::Tensor grouped_attention(const at::Tensor& queries, const at::Tensor& memory, const at::Tensor& mask,
                             ScoreRule rule) {
  const std::vector<at::Tensor> halves = memory.transpose(1, 2).chunk(2, 1);
  const double scale = 1 / std::sqrt(rule.scalar);
  if (!mask.defined()) {
    // The causal rule counts from the first token, so idle queries stand in for a cached prefix.
    const std::int64_t cached = memory.size(1) - queries.size(1);
    const at::Tensor all = cached == 0 ? queries : at::constant_pad_nd(queries, {0, 0, 0, 0, cached, 0});
    const at::Tensor attended =
        at::scaled_dot_product_attention(all.transpose(1, 2), halves[0], halves[1], {}, 0, true, scale, true)
            .transpose(1, 2);
    return cached == 0 ? attended : attended.slice(1, cached);
  }
  const at::Tensor grouped =
      queries.transpose(1, 2).reshape({queries.size(0), halves[0].size(1), -1, queries.size(3)});
  at::Tensor attended;
  if (rule.cap > 0) {
    // libtorch's fused attention has no cap.
    const at::Tensor scores = soft_capped(grouped.matmul(halves[0].mT()).to(at::kFloat) * scale, rule.cap);
    attended = (scores + mask).softmax(-1).to(memory.dtype()).matmul(halves[1]);
  } else if (is_faster_unfused(memory)) {
    attended = (grouped * scale).matmul(halves[0].mT()).add_(mask).softmax(-1).matmul(halves[1]);
  } else {
    attended = at::scaled_dot_product_attention(grouped, halves[0], halves[1], mask, 0, false, scale);
  }
  return attended.reshape({queries.size(0), queries.size(2), queries.size(1), queries.size(3)})
      .transpose(1, 2);
}

/// Attends to the cache where it lies. Copying out each sequence's keys and values would cost as much as the
/// rest of the step.
template <typename Stored>
at::Tensor attend_in_place(const at::Tensor& queries, const at::Tensor& memory, std::span<const Path> paths,
                           ScoreRule rule) {
  const at::Tensor packed = queries.to(at::kFloat).contiguous();
  const at::Tensor out = at::empty_like(packed);
  const std::int64_t key_heads = memory.size(1) / 2;
  const HeadGroup shape{.heads = queries.size(1) / key_heads,
                        .size = queries.size(2),
                        .stride = memory.stride(0),
                        .scalar = static_cast<float>(rule.scalar),
                        .cap = static_cast<float>(rule.cap)};
  const auto* const query = packed.const_data_ptr<float>();
  const auto* const keys = static_cast<const Stored*>(memory.const_data_ptr());
  auto* const result = out.data_ptr<float>();
  at::parallel_for(0, std::ssize(paths) * key_heads, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t job = begin; job < end; ++job) {
      const std::int64_t offset = job * shape.heads * shape.size;
      const Stored* const own_keys = keys + ((job % key_heads) * shape.size);
      attend_one(shape, query + offset, own_keys, own_keys + (key_heads * shape.size),
                 paths[static_cast<std::size_t>(job / key_heads)], result + offset);
    }
  });
  return out.to(queries.dtype());
}

/// The end of a path that its last `count` tokens can see through a window.
Path in_view(Path path, std::size_t count, std::size_t window) {
  return window == 0 ? path : path.last(std::min(path.size(), count + window - 1));
}

/// The mask by which the last `count` of `length` tokens attend, repeated for the heads of a group.
at::Tensor causal_mask(std::int64_t count, std::int64_t length, std::int64_t window, std::int64_t group,
                       const at::Tensor& like) {
  const at::Tensor hidden = like.new_full({count, length}, -INFINITY);
  const at::Tensor later = hidden.triu(length - count + 1);
  return (window == 0 ? later : later + hidden.tril(length - count - window)).repeat({group, 1});
}

/// All that the layers of one kind need to attend, in one pass.
struct KindPlan {
  /// Both are undefined where there is no rotary embedding. The sines are negated for the first half of a
  /// head, as `rotary` expects.
  at::Tensor cosines;
  at::Tensor sines;

  // These fields describe the runs of rows that are attended to one by one. A run is a chain, or a part of
  // one.
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> lengths;
  at::Tensor paths;
  /// Each run's mask. It is undefined where libtorch's own causal rule does the work.
  std::vector<at::Tensor> masks;

  // These fields describe the last chains, of one token each, which are attended to together.
  std::vector<Path> singles;
  /// The padded paths and their mask are undefined where those chains can read the cache in place.
  at::Tensor padded_paths;
  at::Tensor padding_mask;

  void add_angles(const std::vector<float>& positions, const std::vector<float>& frequencies,
                  const at::Tensor& like) {
    const at::Tensor angles = at::outer(at::tensor(positions), at::tensor(frequencies)).unsqueeze(1);
    cosines = angles.cos().repeat({1, 1, 2}).to(like.options());
    sines = at::cat({-angles.sin(), angles.sin()}, 2).to(like.options());
  }

  // The causal rule serves a whole sequence, and a chain whose mask would be huge. It knows no window and no
  // cap, so with those a long chain is cut into runs whose masks are small.
  void add_runs(std::span<const Chain> chains, std::size_t window, const Config& config,
                const at::Tensor& like) {
    constexpr std::size_t kMostMaskedRows = 1024;
    std::vector<Slot> all;
    std::map<std::pair<std::size_t, std::size_t>, at::Tensor> masks_by_shape;
    const auto add_run = [&](Path path, std::size_t count, bool is_masked) {
      rows.push_back(static_cast<std::int64_t>(count));
      lengths.push_back(std::ssize(path));
      all.insert(all.end(), path.begin(), path.end());
      at::Tensor& mask = masks_by_shape[{count, path.size()}];
      if (is_masked && !mask.defined()) {
        mask = causal_mask(rows.back(), lengths.back(), static_cast<std::int64_t>(window),
                           config.heads / config.key_heads, like);
      }
      masks.push_back(is_masked ? mask : at::Tensor());
    };
    for (const Chain& chain : chains) {
      const Path path = chain.path;
      const std::size_t count = chain.tokens.size();
      if (config.score_cap == 0 && (window == 0 || path.size() <= window)) {
        add_run(path, count, count < path.size() && count <= kMostMaskedRows);
        continue;
      }
      for (std::size_t first = path.size() - count; first < path.size(); first += kMostMaskedRows) {
        const std::size_t part = std::min(kMostMaskedRows, path.size() - first);
        add_run(in_view(path.first(first + part), part, window), part, true);
      }
    }
    paths = at::tensor(all).to(like.device());
  }

  // A path is padded with its own last slot, since an unused one may hold NaN, which no mask hides.
  void pad_singles(const at::Tensor& like) {
    const std::size_t longest = std::ranges::max(singles, {}, &Path::size).size();
    std::vector<Slot> all;
    std::vector<float> mask;
    for (const Path path : singles) {
      all.insert(all.end(), path.begin(), path.end());
      all.insert(all.end(), longest - path.size(), path.back());
      mask.insert(mask.end(), path.size(), 0);
      mask.resize(all.size(), -INFINITY);
    }
    padded_paths = at::tensor(all).to(like.device());
    padding_mask = at::tensor(mask).view({std::ssize(singles), 1, 1, -1}).to(like.options());
  }
};

}  // namespace

struct Layout::Plan {
  /// The kinds' plans point into these.
  std::vector<Chain> chains;
  ScoreRule rule;
  at::Tensor tokens;
  at::Tensor slots;
  std::vector<KindPlan> kinds;
};

Layout::Layout(std::vector<Chain> chains, const Config& config, const at::Tensor& like) {
  auto plan = std::make_shared<Plan>(std::move(chains), ScoreRule{config.score_scalar, config.score_cap});
  const std::span<const Chain> all = plan->chains;
  Tokens ids;
  std::vector<Slot> own;
  std::vector<float> positions;
  for (const Chain& chain : all) {
    ids.insert(ids.end(), chain.tokens.begin(), chain.tokens.end());
    for (std::size_t at = chain.path.size() - chain.tokens.size(); at < chain.path.size(); ++at) {
      own.push_back(chain.path[at]);
      positions.push_back(static_cast<float>(at));
    }
  }
  plan->tokens = at::tensor(ids).to(like.device());
  plan->slots = at::tensor(own).to(like.device());

  std::size_t runs = all.size();
  while (!at::GradMode::is_enabled() && runs > 0 && all[runs - 1].tokens.size() == 1) {
    --runs;
  }
  const bool reads_in_place = like.is_cpu() && (like.scalar_type() == at::kFloat || !has_kernels(like));
  for (const checkpoints::LayerKind& kind : config.kinds) {
    KindPlan& part = plan->kinds.emplace_back();
    if (!kind.frequencies.empty()) {
      part.add_angles(positions, kind.frequencies, like);
    }
    part.add_runs(all.first(runs), kind.window, config, like);
    for (const Chain& chain : all.subspan(runs)) {
      part.singles.push_back(in_view(chain.path, 1, kind.window));
    }
    if (!part.singles.empty() && !reads_in_place) {
      part.pad_singles(like);
    }
  }
  plan_ = std::move(plan);
}

const at::Tensor& Layout::tokens() const { return plan_->tokens; }

const at::Tensor& Layout::slots() const { return plan_->slots; }

at::Tensor Layout::rotate(std::size_t kind, const at::Tensor& heads) const {
  const KindPlan& plan = plan_->kinds[kind];
  return plan.cosines.defined() ? rotary(heads, plan.cosines, plan.sines) : heads;
}

at::Tensor Layout::attend(std::size_t kind, const at::Tensor& queries, const at::Tensor& memory) const {
  const KindPlan& plan = plan_->kinds[kind];
  const ScoreRule rule = plan_->rule;
  std::vector<std::int64_t> rows = plan.rows;
  rows.push_back(std::ssize(plan.singles));
  std::vector<at::Tensor> parts = queries.split_with_sizes(rows);
  if (!plan.rows.empty()) {
    const std::vector<at::Tensor> seen = memory.index_select(0, plan.paths).split_with_sizes(plan.lengths);
    for (std::size_t at = 0; at < seen.size(); ++at) {
      parts[at] =
          grouped_attention(parts[at].unsqueeze(0), seen[at].unsqueeze(0), plan.masks[at], rule).squeeze(0);
    }
  }
  if (plan.padded_paths.defined()) {
    const at::Tensor seen = memory.index_select(0, plan.padded_paths).unflatten(0, {rows.back(), -1});
    parts.back() = grouped_attention(parts.back().unsqueeze(1), seen, plan.padding_mask, rule).squeeze(1);
  } else if (!plan.singles.empty()) {
    parts.back() = (memory.scalar_type() == at::kFloat
                        ? attend_in_place<float>
                        : attend_in_place<Bf16Bits>)(parts.back(), memory, plan.singles, rule);
  }
  return at::cat(parts).flatten(1);
}

}  // namespace querist::neural
