#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include <atomic>

#include "policies/neural/kernels/ops/arguments.hpp"
#include "policies/neural/kernels/ops/attention.hpp"
#include "policies/neural/kernels/processor/attention.hpp"

namespace querist::neural {
namespace {

struct TilePlan : torch::CustomClassHolder {
  TilePlan(Heads own_heads, std::vector<QueryTile> own_tiles)
      : heads(own_heads), tiles(std::move(own_tiles)) {}

  Heads heads;
  std::vector<QueryTile> tiles;

  [[nodiscard]] TiledAttention job_for(const at::Tensor& queries, const at::Tensor& memory,
                                       const at::Tensor& out, const at::Tensor& log_totals) const {
    return {.precision = precision_of({queries, memory}),
            .heads = heads,
            .queries = queries.data_ptr(),
            .memory = memory.data_ptr(),
            .out = out.data_ptr(),
            .log_totals = log_totals.data_ptr<float>()};
  }
};

/// Tiles differ in their work, so each thread takes the next number when it is free.
void share_among_threads(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  std::atomic<std::int64_t> next = 0;
  at::parallel_for(0, count, 1, [&](std::int64_t, std::int64_t) {
    for (std::int64_t number = next++; number < count; number = next++) {
      work(number);
    }
  });
}

struct AttentionByTiles : torch::autograd::Function<AttentionByTiles> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& queries,
                            const at::Tensor& memory, const c10::intrusive_ptr<TilePlan>& plan) {
    at::Tensor out = at::empty_like(queries);
    const at::Tensor log_totals = at::empty({queries.size(0), queries.size(1)}, at::kFloat);
    const TiledAttention job = plan->job_for(queries, memory, out, log_totals);
    const std::int64_t tiles = std::ssize(plan->tiles);
    share_among_threads(tiles * job.heads.key_heads, [&](std::int64_t number) {
      attend_tile(job, plan->tiles[static_cast<std::size_t>(number % tiles)], number / tiles);
    });
    context->save_for_backward({queries, memory, out, log_totals});
    context->saved_data["plan"] = c10::IValue::make_capsule(plan);
    return out;
  }

  // Each part of the tiles adds to a gradient of its own, so the sums have the same order on every run.
  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context,
                                          const std::vector<at::Tensor>& gradients) {
    const std::vector<at::Tensor> saved = context->get_saved_variables();
    const auto plan = c10::static_intrusive_pointer_cast<TilePlan>(context->saved_data["plan"].toCapsule());
    const TiledAttention job = plan->job_for(saved[0], saved[1], saved[2], saved[3]);
    const std::int64_t parts = std::max<std::int64_t>(2, at::get_num_threads() / job.heads.key_heads);
    const at::Tensor by_out = gradients[0].contiguous();
    const at::Tensor by_queries = at::empty_like(saved[0]);
    const at::Tensor by_memory = at::zeros({parts, saved[1].numel()}, at::kFloat);
    share_among_threads(parts * job.heads.key_heads, [&](std::int64_t number) {
      const std::int64_t part = number % parts;
      const AttentionGradients own{.of_out = by_out.data_ptr(),
                                   .of_queries = by_queries.data_ptr(),
                                   .of_memory = by_memory.data_ptr<float>() + (part * by_memory.size(1))};
      for (std::int64_t tile = part; tile < std::ssize(plan->tiles); tile += parts) {
        attend_tile_backward(job, plan->tiles[static_cast<std::size_t>(tile)], number / parts, own);
      }
    });
    return {by_queries, by_memory.sum(0).to(saved[1].dtype()).view_as(saved[1]), {}};
  }
};

}  // namespace

Attend plan_on_processor(std::span<const Run> runs, const Heads& heads, std::size_t window) {
  return [plan = c10::make_intrusive<TilePlan>(heads, tile_queries(runs, heads.group, window))](
             const at::Tensor& queries, const at::Tensor& memory) {
    return AttentionByTiles::apply(queries.contiguous(), memory.contiguous(), plan);
  };
}

}  // namespace querist::neural
