#include "policies/neural/model/sampler.hpp"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <set>

#include "harness/core/errors.hpp"

namespace querist::neural {
namespace {

constexpr std::size_t kMostActive = 256;
/// No further request joins a step that computes this many tokens.
constexpr std::size_t kStepTokens = 2048;

/// Zeroes all but the likeliest tokens that together reach each row's share.
at::Tensor nucleus(const at::Tensor& chances, const at::Tensor& shares) {
  const auto [sorted, order] = chances.sort(true, 1, true);
  return at::scatter(chances, 1, order, sorted * (sorted.cumsum(1) - sorted).le(shares));
}

}  // namespace

Sampler::Sampler(const Decoder& decoder, const Adapter& adapter, Tokens stops, std::size_t cache_tokens)
    : decoder_(&decoder), stops_(std::move(stops)) {
  const at::NoGradGuard no_gradients;
  const Config& config = decoder.config();
  for (std::size_t layer = 0; layer < config.layers; ++layer) {
    factors_.push_back(adapter.factors(decoder, layer));
  }
  const at::Tensor& like = decoder.embeddings();
  const std::size_t budget = std::size_t{like.is_cpu() ? 3U : 16U} << 30U;
  const std::size_t token_bytes =
      config.layers * static_cast<std::size_t>(2 * config.key_heads * config.head_size * like.element_size());
  most_slots_ = cache_tokens > 0 ? cache_tokens : std::min(budget / token_bytes, std::size_t{1} << 18U);
  memory_.assign(config.layers, like.new_empty({0, 2 * config.key_heads, config.head_size}));
  // The processor's memory costs nothing until it is touched. A GPU's is taken as it is needed.
  if (like.scalar_type() == at::kFloat) {
    grow(most_slots_);
  }
}

Sampler::~Sampler() = default;

void Sampler::grow(std::size_t slots) {
  for (at::Tensor& layer : memory_) {
    const at::Tensor old =
        std::exchange(layer, layer.new_empty({static_cast<Slot>(slots), layer.size(1), layer.size(2)}));
    layer.slice(0, 0, old.size(0)).copy_(old);
  }
  tree_.grow(slots);
}

void Sampler::add(Sampling request, std::function<void(Completion)> done) {
  const std::size_t context = decoder_->config().context;
  Job job{.done = std::move(done),
          .tokens = request.prompt,
          .limit = std::min(request.prompt.size() + std::min(request.max_tokens, context), context),
          .random = std::mt19937_64(request.seed)};
  job.request = std::move(request);
  waiting_.push_back(std::move(job));
}

// A request is promised all the slots that it could need, so none has to be dropped halfway.
bool Sampler::make_room(const Job& job) {
  std::size_t promised = job.limit;
  std::vector<const std::vector<Slot>*> paths;
  for (const Job& other : active_) {
    promised += other.limit - other.path.size();
    paths.push_back(&other.path);
  }
  if (promised > tree_.free_slots()) {
    tree_.keep_only(paths);
  }
  const std::size_t needed = tree_.capacity() - tree_.free_slots() + promised;
  if (needed > tree_.capacity() && (needed <= most_slots_ || active_.empty())) {
    grow(std::clamp(most_slots_, needed, 2 * needed));
  }
  return promised <= tree_.free_slots();
}

std::vector<Chain> Sampler::next_chains() {
  std::vector<Chain> chains;
  std::set<Slot> computed;
  const auto advance = [&](Job& job) {
    std::size_t fresh = tree_.extend(job.path, job.tokens);
    // Logits are not kept, so a last token that an earlier step has cached is computed again.
    fresh = std::max<std::size_t>(fresh, computed.contains(job.path.back()) ? 0 : 1);
    if (const auto count = static_cast<std::ptrdiff_t>(fresh); count > 0) {
      chains.push_back({.tokens = {job.tokens.end() - count, job.tokens.end()}, .path = job.path});
      computed.insert(job.path.end() - count, job.path.end());
    }
  };
  std::ranges::for_each(active_, advance);
  while (!waiting_.empty() && active_.size() < kMostActive && computed.size() < kStepTokens &&
         make_room(waiting_.front())) {
    advance(active_.emplace_back(std::move(waiting_.front())));
    waiting_.pop_front();
  }
  computed_ += computed.size();
  std::ranges::stable_partition(chains, [](const Chain& chain) { return chain.tokens.size() > 1; });
  return chains;
}

at::Tensor Sampler::next_logits() {
  std::vector<Chain> chains = next_chains();
  std::map<Slot, std::int64_t> rows;
  for (const Chain& chain : chains) {
    for (const Slot slot : std::span(chain.path).last(chain.tokens.size())) {
      rows.emplace(slot, std::ssize(rows));
    }
  }
  std::vector<std::int64_t> last_rows;
  std::ranges::transform(active_, std::back_inserter(last_rows),
                         [&](const Job& job) { return rows.at(job.path.back()); });

  const Layout layout = decoder_->lay_out(std::move(chains));
  at::Tensor hidden = decoder_->embed(layout);
  for (std::size_t layer = 0; layer < memory_.size(); ++layer) {
    hidden = decoder_->layer(layer, hidden, layout, factors_[layer], &memory_[layer]);
  }
  return decoder_->logits(hidden.index_select(0, at::tensor(last_rows).to(hidden.device())));
}

// Each request draws from its own random stream, so its draws do not depend on the rest of the batch.
Tokens Sampler::draw(const at::Tensor& logits) {
  const auto column = [&](auto value_of) {
    std::vector<double> values;
    std::ranges::transform(active_, std::back_inserter(values), value_of);
    return at::tensor(values).unsqueeze(1).to(logits.device());
  };
  const auto [most, likeliest] = logits.max(1, true);
  if (!most.isfinite().all().item<bool>()) {
    throw InputError(
        "the model's logits are not finite, so its weights are damaged or its training has diverged");
  }
  at::Tensor chosen = likeliest;
  const at::Tensor temperatures =
      column([](const Job& job) { return job.request.temperature; }).to(at::kFloat);
  if (temperatures.any().item<bool>()) {
    at::Tensor chances = (logits - most).div_(temperatures.clamp_min(1e-6)).softmax(1);
    if (const at::Tensor shares =
            column([](const Job& job) { return job.request.top_p < 1 ? job.request.top_p : 2; });
        shares.lt(1).any().item<bool>()) {
      chances = nucleus(chances, shares);
    }
    const at::Tensor reached = chances.cumsum(1, at::kDouble);
    const at::Tensor lots =
        column([](Job& job) { return std::ldexp(static_cast<double>(job.random() >> 12U), -52); });
    chosen = at::where(temperatures.gt(0),
                       at::searchsorted(reached, lots * reached.slice(1, -1), false, true), likeliest);
  }
  chosen = chosen.cpu().contiguous();
  return {chosen.const_data_ptr<Token>(), chosen.const_data_ptr<Token>() + chosen.numel()};
}

void Sampler::step() {
  const at::NoGradGuard no_gradients;
  const Tokens drawn = draw(next_logits());
  auto token = drawn.begin();
  for (Job& job : std::exchange(active_, {})) {
    job.tokens.push_back(*token++);
    const bool stops = std::ranges::find(stops_, job.tokens.back()) != stops_.end();
    if (stops || job.tokens.size() >= job.limit) {
      job.done({.tokens = {job.tokens.begin() + std::ssize(job.request.prompt), job.tokens.end()},
                .truncated = !stops});
    } else {
      active_.push_back(std::move(job));
    }
  }
}

}  // namespace querist::neural
