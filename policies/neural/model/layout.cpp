#include "policies/neural/model/layout.hpp"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>

#include <span>

#include "policies/neural/kernels/attend_one.hpp"
#include "policies/neural/kernels/ops/layers.hpp"

namespace querist::neural {
namespace {

/// The heads that share a key head become further queries of it. Takes [batch, rows, heads, size] and
/// [batch, length, 2 x key heads, size].
at::Tensor grouped_attention(const at::Tensor& queries, const at::Tensor& memory, const at::Tensor& mask) {
  const std::vector<at::Tensor> halves = memory.transpose(1, 2).chunk(2, 1);
  if (!mask.defined()) {
    // The causal rule counts from the first token, so idle queries stand in for a cached prefix.
    const std::int64_t cached = memory.size(1) - queries.size(1);
    const at::Tensor all = cached == 0 ? queries : at::constant_pad_nd(queries, {0, 0, 0, 0, cached, 0});
    const at::Tensor attended =
        at::scaled_dot_product_attention(all.transpose(1, 2), halves[0], halves[1], {}, 0, true, {}, true)
            .transpose(1, 2);
    return cached == 0 ? attended : attended.slice(1, cached);
  }
  const at::Tensor grouped =
      queries.transpose(1, 2).reshape({queries.size(0), halves[0].size(1), -1, queries.size(3)});
  return at::scaled_dot_product_attention(grouped, halves[0], halves[1], mask)
      .reshape({queries.size(0), queries.size(2), queries.size(1), queries.size(3)})
      .transpose(1, 2);
}

/// Attends to the cache where it lies. Copying out each sequence's keys and values would cost as much as the
/// rest of the step.
at::Tensor attend_in_place(const at::Tensor& queries, const at::Tensor& memory,
                           std::span<const Chain> chains) {
  const at::Tensor packed = queries.contiguous();
  at::Tensor out = at::empty_like(packed);
  const std::int64_t key_heads = memory.size(1) / 2;
  const HeadGroup shape{
      .heads = queries.size(1) / key_heads, .size = queries.size(2), .stride = memory.stride(0)};
  const auto* const query = packed.const_data_ptr<float>();
  const auto* const keys = memory.const_data_ptr<float>();
  auto* const result = out.data_ptr<float>();
  at::parallel_for(0, std::ssize(chains) * key_heads, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t job = begin; job < end; ++job) {
      const std::int64_t offset = job * shape.heads * shape.size;
      const float* const own_keys = keys + ((job % key_heads) * shape.size);
      attend_one(shape, query + offset, own_keys, own_keys + (key_heads * shape.size),
                 chains[static_cast<std::size_t>(job / key_heads)].path, result + offset);
    }
  });
  return out;
}

}  // namespace

struct Layout::Plan {
  at::Tensor tokens;
  at::Tensor slots;
  at::Tensor cosines;
  /// The sines are negated for the first half of a head, as `rotary` expects.
  at::Tensor sines;

  // These fields describe the chains that are attended to one by one.
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> lengths;
  at::Tensor paths;
  /// Each chain's causal mask. It is undefined where the chain is a whole sequence, or so long that its mask
  /// would be huge.
  std::vector<at::Tensor> masks;

  // These fields describe the last chains, of one token each, which are attended to together.
  std::vector<Chain> singles;
  /// The padded paths and their mask are undefined where those chains can read the cache in place.
  at::Tensor padded_paths;
  at::Tensor padding_mask;

  void add_rows(std::span<const Chain> chains, const Config& config, const at::Tensor& like) {
    Tokens ids;
    std::vector<Slot> own;
    std::vector<float> positions;
    for (const Chain& chain : chains) {
      ids.insert(ids.end(), chain.tokens.begin(), chain.tokens.end());
      for (std::size_t at = chain.path.size() - chain.tokens.size(); at < chain.path.size(); ++at) {
        own.push_back(chain.path[at]);
        positions.push_back(static_cast<float>(at));
      }
    }
    tokens = at::tensor(ids).to(like.device());
    slots = at::tensor(own).to(like.device());
    const at::Tensor angles = at::outer(at::tensor(positions), at::tensor(config.frequencies)).unsqueeze(1);
    cosines = angles.cos().repeat({1, 1, 2}).to(like.options());
    sines = at::cat({-angles.sin(), angles.sin()}, 2).to(like.options());
  }

  void add_runs(std::span<const Chain> chains, std::int64_t group, const at::Tensor& like) {
    constexpr std::int64_t kMostMaskedRows = 1024;
    std::vector<Slot> all;
    for (const Chain& chain : chains) {
      const std::int64_t count = rows.emplace_back(std::ssize(chain.tokens));
      const std::int64_t length = lengths.emplace_back(std::ssize(chain.path));
      all.insert(all.end(), chain.path.begin(), chain.path.end());
      masks.push_back(
          count == length || count > kMostMaskedRows
              ? at::Tensor()
              : like.new_full({count, length}, -INFINITY).triu_(length - count + 1).repeat({group, 1}));
    }
    paths = at::tensor(all).to(like.device());
  }

  // A path is padded with its own last slot, since an unused one may hold NaN, which no mask hides.
  void pad_singles(const at::Tensor& like) {
    const std::size_t longest =
        std::ranges::max(singles, {}, [](const Chain& chain) { return chain.path.size(); }).path.size();
    std::vector<Slot> all;
    std::vector<float> mask;
    for (const Chain& chain : singles) {
      all.insert(all.end(), chain.path.begin(), chain.path.end());
      all.insert(all.end(), longest - chain.path.size(), chain.path.back());
      mask.insert(mask.end(), chain.path.size(), 0);
      mask.resize(all.size(), -INFINITY);
    }
    padded_paths = at::tensor(all).to(like.device());
    padding_mask = at::tensor(mask).view({std::ssize(singles), 1, 1, -1}).to(like.options());
  }
};

Layout::Layout(std::vector<Chain> chains, const Config& config, const at::Tensor& like) {
  auto plan = std::make_shared<Plan>();
  plan->add_rows(chains, config, like);
  while (!at::GradMode::is_enabled() && !chains.empty() && chains.back().tokens.size() == 1) {
    plan->singles.push_back(std::move(chains.back()));
    chains.pop_back();
  }
  std::ranges::reverse(plan->singles);
  plan->add_runs(chains, config.heads / config.key_heads, like);
  const bool reads_in_place = like.is_cpu() && like.scalar_type() == at::kFloat;
  if (!plan->singles.empty() && !reads_in_place) {
    plan->pad_singles(like);
  }
  plan_ = std::move(plan);
}

const at::Tensor& Layout::tokens() const { return plan_->tokens; }

const at::Tensor& Layout::slots() const { return plan_->slots; }

at::Tensor Layout::rotate(const at::Tensor& heads) const {
  return rotary(heads, plan_->cosines, plan_->sines);
}

at::Tensor Layout::attend(const at::Tensor& queries, const at::Tensor& memory) const {
  const Plan& plan = *plan_;
  std::vector<std::int64_t> rows = plan.rows;
  rows.push_back(std::ssize(plan.singles));
  std::vector<at::Tensor> parts = queries.split_with_sizes(rows);
  if (!plan.rows.empty()) {
    const std::vector<at::Tensor> seen = memory.index_select(0, plan.paths).split_with_sizes(plan.lengths);
    for (std::size_t at = 0; at < seen.size(); ++at) {
      parts[at] = grouped_attention(parts[at].unsqueeze(0), seen[at].unsqueeze(0), plan.masks[at]).squeeze(0);
    }
  }
  if (plan.padded_paths.defined()) {
    const at::Tensor seen = memory.index_select(0, plan.padded_paths).unflatten(0, {rows.back(), -1});
    parts.back() = grouped_attention(parts.back().unsqueeze(1), seen, plan.padding_mask).squeeze(1);
  } else if (!plan.singles.empty()) {
    parts.back() = attend_in_place(parts.back(), memory, plan.singles);
  }
  return at::cat(parts).flatten(1);
}

}  // namespace querist::neural
