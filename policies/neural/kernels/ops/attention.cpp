#include "policies/neural/kernels/ops/attention.hpp"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/ops/arguments.hpp"
#include "policies/neural/kernels/ops/layers.hpp"

namespace querist::neural {
namespace {

/// Attention in plain operations, for what flash attention lacks: fp32, a cap, or an odd size of head. The
/// queries are the last tokens of the keys' sequence.
at::Tensor plain_attention(const at::Tensor& queries, const at::Tensor& seen, const Heads& heads,
                           std::int64_t window) {
  // This many rows hold their scores at once.
  constexpr std::int64_t kMostRows = 1024;
  std::vector<at::Tensor> parts;
  std::int64_t end = seen.size(0) - queries.size(0);
  for (const at::Tensor& part : queries.split(kMostRows)) {
    const std::int64_t rows = part.size(0);
    end += rows;
    const std::int64_t length = window == 0 ? end : std::min(end, rows + window - 1);
    const std::vector<at::Tensor> halves = seen.slice(0, end - length, end).chunk(2, 1);
    const at::Tensor all = at::ones({rows, length}, part.options().dtype(at::kBool));
    const at::Tensor later = all.triu(length - rows + 1);
    const at::Tensor hidden = window == 0 ? later : later.logical_or(all.tril(length - rows - window));
    const at::Tensor dots =
        at::einsum("rkgs,lks->kgrl", {part.unflatten(1, {heads.key_heads, heads.group}), halves[0]});
    const at::Tensor weights =
        soft_capped(dots.to(at::kFloat) * heads.scale, heads.cap).masked_fill(hidden, -INFINITY).softmax(-1);
    parts.push_back(at::einsum("kgrl,lks->rkgs", {weights.to(seen.dtype()), halves[1]}).flatten(1, 2));
  }
  return at::cat(parts);
}

/// One split has one gradient, where each slice would have its own, of the whole's size.
std::vector<at::Tensor> split_at(const at::Tensor& rows, std::span<const std::int32_t> starts) {
  std::vector<std::int64_t> sizes;
  std::ranges::transform(starts.subspan(1), starts, std::back_inserter(sizes), std::minus{});
  return rows.split_with_sizes(sizes);
}

/// Runs laid end to end, with no padding.
class PackedRuns {
 public:
  PackedRuns(std::span<const Run> runs, const Heads& heads, std::size_t window, at::Device device)
      : heads_(heads), window_(static_cast<std::int64_t>(window)) {
    std::vector<std::int32_t> slots;
    for (const Run& run : runs) {
      const std::span<const Slot> seen = run.in_view(window);
      slots.insert(slots.end(), seen.begin(), seen.end());
      row_starts_.push_back(row_starts_.back() + static_cast<std::int32_t>(run.rows));
      key_starts_.push_back(static_cast<std::int32_t>(slots.size()));
      most_rows_ = std::max(most_rows_, static_cast<std::int64_t>(run.rows));
      most_keys_ = std::max(most_keys_, std::ssize(seen));
    }
    slots_ = at::tensor(slots).to(device);
    sent_row_starts_ = at::tensor(row_starts_).to(device);
    sent_key_starts_ = at::tensor(key_starts_).to(device);
  }

  [[nodiscard]] std::int64_t rows() const { return row_starts_.back(); }

  /// Copies out each run's keys and values. That is cheap beside the arithmetic of a run's many rows.
  [[nodiscard]] at::Tensor attend_to_copy(const at::Tensor& queries, const at::Tensor& memory) const {
    const at::Tensor seen = memory.index_select(0, slots_);
    if (seen.is_cuda() && seen.scalar_type() == at::kBFloat16 && heads_.cap == 0 && heads_.size % 8 == 0) {
      // Its causal rule aligns a run's last query with its last key. Told that no run has two rows, it would
      // take a way that has no gradient.
      const std::vector<at::Tensor> halves = seen.chunk(2, 1);
      return std::get<0>(
          at::_flash_attention_forward(queries, halves[0], halves[1], sent_row_starts_, sent_key_starts_,
                                       std::max<std::int64_t>(most_rows_, 2), most_keys_, /*dropout_p=*/0,
                                       /*is_causal=*/true, /*return_debug_mask=*/false, heads_.scale,
                                       /*window_size_left=*/window_ - 1, /*window_size_right=*/0));
    }
    std::vector<at::Tensor> parts;
    std::ranges::transform(split_at(queries, row_starts_), split_at(seen, key_starts_),
                           std::back_inserter(parts), [&](const at::Tensor& own, const at::Tensor& keys) {
                             return plain_attention(own, keys, heads_, window_);
                           });
    return at::cat(parts);
  }

  /// Each run must have one row.
  [[nodiscard]] at::Tensor attend_in_place(const at::Tensor& queries, const at::Tensor& memory) const {
    const std::int64_t parts = (most_keys_ + AttendJob::kPartKeys - 1) / AttendJob::kPartKeys;
    const at::Tensor partials =
        queries.new_empty({rows(), queries.size(1), parts, heads_.size + 2}, at::kFloat);
    at::Tensor out = at::empty_like(queries);
    run_kernel(out, AttendJob{.precision = precision_of({queries, memory}),
                              .rows = rows(),
                              .heads = heads_,
                              .queries = queries.data_ptr(),
                              .memory = memory.data_ptr(),
                              .slots = slots_.const_data_ptr<std::int32_t>(),
                              .starts = sent_key_starts_.const_data_ptr<std::int32_t>(),
                              .parts = parts,
                              .partials = partials.data_ptr<float>(),
                              .out = out.data_ptr()});
    return out;
  }

 private:
  Heads heads_;
  std::int64_t window_;
  /// Where each run starts, and where the last one ends.
  std::vector<std::int32_t> row_starts_{0};
  std::vector<std::int32_t> key_starts_{0};
  std::int64_t most_rows_ = 0;
  std::int64_t most_keys_ = 0;
  // These are on the device.
  at::Tensor slots_;
  at::Tensor sent_row_starts_;
  at::Tensor sent_key_starts_;
};

}  // namespace

Attend plan_attention(std::span<const Run> runs, const Heads& heads, std::size_t window,
                      const at::Tensor& like) {
  if (!has_kernels(like)) {
    return plan_on_processor(runs, heads, window);
  }
  std::size_t count = runs.size();
  while (!at::GradMode::is_enabled() && count > 0 && runs[count - 1].rows == 1) {
    --count;
  }
  return [longer = PackedRuns(runs.first(count), heads, window, like.device()),
          singles = PackedRuns(runs.subspan(count), heads, window, like.device())](const at::Tensor& queries,
                                                                                   const at::Tensor& memory) {
    const at::Tensor dense = queries.contiguous();
    if (singles.rows() == 0) {
      return longer.attend_to_copy(dense, memory);
    }
    if (longer.rows() == 0) {
      return singles.attend_in_place(dense, memory);
    }
    return at::cat({longer.attend_to_copy(dense.slice(0, 0, longer.rows()), memory),
                    singles.attend_in_place(dense.slice(0, longer.rows()), memory)});
  };
}

}  // namespace querist::neural
