#include "policies/neural/kernels/ops/projection.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/ops/arguments.hpp"
#include "policies/neural/kernels/ops/layers.hpp"
#include "policies/neural/kernels/ops/onednn.hpp"
#include "policies/neural/kernels/ops/run_rows.hpp"

// With a frozen head, a log-probability's gradient by its row is
//   (1 - p) x (its token's embedding - the mean embedding of all others, by their chances) / temperature.
// The forward pass gathers that mean tile by tile, so no logit is computed twice. Keeping the token itself
// out of the sums keeps 1 - p exact where p is nearly 1. Under a soft cap, each embedding is also multiplied
// by the cap's slope at its token's logit.
namespace querist::neural {
namespace {

struct Tiling {
  std::int64_t rows;
  std::int64_t width;
};

/// A GPU's tile fills its multiprocessors, and the processor's fits its cache.
Tiling tiling_for(const at::Tensor& rows) {
  return has_kernels(rows) ? Tiling{.rows = 2048, .width = FoldTileJob::kMostWidth}
                           : Tiling{.rows = 1024, .width = 2048};
}

/// Returns `rows` times the transpose of `weights`, in fp32.
at::Tensor wide_linear(const at::Tensor& rows, const at::Tensor& weights) {
  if (rows.is_cuda()) {
    return at::mm(rows, weights.t(), at::kFloat);
  }
  return has_onednn() ? onednn_linear(rows.to(at::kFloat), weights.to(at::kFloat))
                      : at::linear(rows.to(at::kFloat), weights.to(at::kFloat));
}

void add_product(at::Tensor& sums, const at::Tensor& weights, const at::Tensor& tile) {
  sums.is_cuda() ? at::addmm_out(sums, sums, weights, tile, at::kFloat)
                 : sums.add_(wide_linear(weights, tile.t()));
}

/// The derivative of a soft cap, from the values that it gave.
at::Tensor slope_of_cap(const at::Tensor& capped, double cap) { return 1 - (capped / cap).square_(); }

/// Gives the log-probabilities of a chunk with one token for each row. Fills `slopes`, if it is defined.
at::Tensor pick_chunk(const at::Tensor& rows, const at::Tensor& head, const at::Tensor& tokens,
                      double temperature, double cap, const at::Tensor& slopes) {
  const at::TensorOptions wide = rows.options().dtype(at::kFloat);
  const at::Tensor picked = at::empty(tokens.sizes(), wide);
  const at::Tensor most = at::full_like(picked, std::numeric_limits<float>::lowest());
  const at::Tensor total = at::zeros_like(picked);
  at::Tensor sums = slopes.defined() ? at::zeros(rows.sizes(), wide) : at::Tensor();
  std::int64_t first_token = 0;
  for (const at::Tensor& tile : head.split(tiling_for(rows).width)) {
    const at::Tensor logits = soft_capped(wide_linear(rows, tile), cap);
    const at::Tensor cap_slopes = sums.defined() && cap > 0 ? slope_of_cap(logits, cap) : at::Tensor();
    at::Tensor weights;
    if (sums.defined()) {
      weights = has_kernels(rows) && rows.dtype() != at::kFloat ? rows.new_empty(logits.sizes()) : logits;
    }
    run_rows(logits, FoldTileJob{.precision = precision_of({rows, head}),
                                 .rows = logits.size(0),
                                 .width = logits.size(1),
                                 .first_token = std::exchange(first_token, first_token + tile.size(0)),
                                 .scale = static_cast<float>(1 / temperature),
                                 .tokens = tokens.const_data_ptr<Token>(),
                                 .logits = logits.data_ptr<float>(),
                                 .picked = picked.data_ptr<float>(),
                                 .most = most.data_ptr<float>(),
                                 .total = total.data_ptr<float>(),
                                 .weights = address_of(weights),
                                 .sums = static_cast<float*>(address_of(sums)),
                                 .hidden = rows.size(1)});
    if (sums.defined()) {
      add_product(sums, cap_slopes.defined() ? weights.mul_(cap_slopes) : weights, tile);
    }
  }
  const at::Tensor log_odds_against = (most - picked) + total.log();
  if (sums.defined()) {
    const at::Tensor own = head.index_select(0, tokens);
    sums.div_(total.clamp_min(std::numeric_limits<float>::min()).unsqueeze(1))
        .sub_(cap > 0 ? own * slope_of_cap(picked * temperature, cap).unsqueeze(1) : own);
    slopes.copy_(sums.mul_(log_odds_against.sigmoid().div_(-temperature).unsqueeze(1)));
  }
  return -at::softplus(log_odds_against);
}

struct FusedProjection : torch::autograd::Function<FusedProjection> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& rows,
                            const at::Tensor& head, const Picks* picks, double temperature, double cap,
                            bool learns) {
    const at::Tensor places = at::tensor(picks->rows).to(rows.device());
    const at::Tensor tokens = at::tensor(picks->tokens).to(rows.device());
    const at::Tensor slopes = learns ? rows.new_empty({places.size(0), rows.size(1)}) : at::Tensor();
    const at::Tensor values = rows.new_empty(places.sizes(), at::kFloat);
    const std::int64_t chunk = tiling_for(rows).rows;
    for (std::int64_t first = 0; first < places.size(0); first += chunk) {
      const auto part = [&](const at::Tensor& all) {
        return all.defined() ? all.slice(0, first, first + chunk) : all;
      };
      part(values).copy_(
          pick_chunk(rows.index_select(0, part(places)), head, part(tokens), temperature, cap, part(slopes)));
    }
    context->save_for_backward({places, slopes});
    context->saved_data["rows"] = rows.size(0);
    return values;
  }

  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context,
                                          const std::vector<at::Tensor>& gradients) {
    const std::vector<at::Tensor> saved = context->get_saved_variables();
    const at::Tensor& slopes = saved[1];
    const at::Tensor gradient = slopes.new_zeros({context->saved_data["rows"].toInt(), slopes.size(1)});
    const std::int64_t chunk = tiling_for(slopes).rows;
    for (std::int64_t first = 0; first < slopes.size(0); first += chunk) {
      const auto part = [&](const at::Tensor& all) { return all.slice(0, first, first + chunk); };
      gradient.index_add_(0, part(saved[0]),
                          (part(slopes) * part(gradients[0]).unsqueeze(1)).to(slopes.dtype()));
    }
    return {gradient, {}, {}, {}, {}, {}};
  }
};

}  // namespace

at::Tensor project_and_pick(const at::Tensor& rows, const at::Tensor& head, const Picks& picks,
                            double temperature, double cap) {
  const auto all_below = [](const std::vector<std::int64_t>& places, std::int64_t end) {
    return std::ranges::all_of(places, [&](std::int64_t place) { return place >= 0 && place < end; });
  };
  TORCH_CHECK(picks.rows.size() == picks.tokens.size() && all_below(picks.rows, rows.size(0)) &&
                  all_below(picks.tokens, head.size(0)),
              "a scored token lies outside the rows or the vocabulary");
  TORCH_CHECK(temperature > 0, "scoring needs a temperature above 0");
  TORCH_CHECK(!head.requires_grad(), "the fused projection gives its head no gradient");
  return FusedProjection::apply(rows, head, &picks, temperature, cap,
                                rows.requires_grad() && at::GradMode::is_enabled());
}

}  // namespace querist::neural
