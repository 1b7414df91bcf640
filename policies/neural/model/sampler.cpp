#include "policies/neural/model/sampler.hpp"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <unordered_map>
#include <unordered_set>

#include "harness/core/errors.hpp"
#include "policies/neural/kernels/ops/sampling.hpp"
#include "policies/neural/model/frozen_matrix.hpp"

namespace querist::neural {

/// What one step sends through the decoder.
struct Sampler::Pass {
  std::vector<Chain> chains;
  std::unordered_set<Slot> computed;
};

Sampler::Sampler(const Decoder& decoder, const Adapter& adapter, Tokens stops, std::size_t cache_tokens)
    : decoder_(&decoder), stops_(std::move(stops)), cache_(decoder, cache_tokens) {
  const at::NoGradGuard no_gradients;
  for (std::size_t layer = 0; layer < decoder.config().layers; ++layer) {
    for (at::Tensor& factor : factors_.emplace_back(adapter.factors(decoder, layer))) {
      factor = factor.defined() ? laid_out(factor) : factor;
    }
  }
}

Sampler::~Sampler() = default;

void Sampler::add(Sampling request, std::function<void(Completion)> done) {
  const std::size_t context = decoder_->config().context;
  Job job{.done = std::move(done),
          .tokens = request.prompt,
          .limit = std::min(request.prompt.size() + std::min(request.max_tokens, context), context),
          .random = std::mt19937_64(request.seed)};
  job.request = std::move(request);
  waiting_.push_back(std::move(job));
}

bool Sampler::make_room(std::size_t slots) {
  std::vector<const std::vector<Slot>*> paths;
  std::ranges::transform(active_, std::back_inserter(paths), [](const Job& job) { return &job.path; });
  return cache_.make_room(slots, paths, active_.size() == 1);
}

// The request keeps its tokens and its random stream, so its reply goes on as if nothing had happened.
void Sampler::send_back_newest() {
  active_.back().path.clear();
  waiting_.push_front(std::move(active_.back()));
  active_.pop_back();
  is_full_ = true;
}

void Sampler::advance(Job& job, Pass& pass) {
  std::size_t fresh = cache_.tree().extend(job.path, job.tokens);
  // Logits are not kept, so a last token that an earlier step has cached is computed again.
  fresh = std::max<std::size_t>(fresh, pass.computed.contains(job.path.back()) ? 0 : 1);
  if (const auto count = static_cast<std::ptrdiff_t>(fresh); count > 0) {
    pass.chains.push_back({.tokens = {job.tokens.end() - count, job.tokens.end()}, .path = job.path});
    pass.computed.insert(job.path.end() - count, job.path.end());
  }
}

void Sampler::admit(Pass& pass) {
  // A GPU copies out the keys and values of the prompts that it works on, so their lengths are limited too.
  constexpr std::size_t kStepPromptTokens = 65536;
  std::size_t prompt_tokens = 0;
  while (!waiting_.empty() && !is_full_ && active_.size() < kMostActive &&
         pass.computed.size() < kStepTokens && prompt_tokens < kStepPromptTokens) {
    Job& job = active_.emplace_back(std::move(waiting_.front()));
    waiting_.pop_front();
    job.path = cache_.tree().cached_start(job.tokens);
    if (!make_room(job.tokens.size() - job.path.size() + (kHeadroomSteps * active_.size()))) {
      send_back_newest();
      return;
    }
    const std::size_t earlier = pass.computed.size();
    advance(job, pass);
    prompt_tokens += pass.computed.size() > earlier + 1 ? job.tokens.size() : 0;
  }
}

std::vector<Chain> Sampler::next_chains() {
  while (!make_room(active_.size())) {
    ++active_.back().reply.preemptions;
    send_back_newest();
  }
  Pass pass;
  for (Job& job : active_) {
    advance(job, pass);
  }
  admit(pass);
  counts_.computed += pass.computed.size();
  counts_.most_active = std::max(counts_.most_active, active_.size());
  // Chains of one token go last, as attention wants them. Those that start alike become neighbours, which
  // read the keys that they share once.
  const auto singles =
      std::ranges::stable_partition(pass.chains, [](const Chain& chain) { return chain.tokens.size() > 1; });
  if (decoder_->is_on_processor()) {
    std::ranges::sort(singles, {}, &Chain::path);
  }
  return std::move(pass.chains);
}

at::Tensor Sampler::next_logits() {
  std::vector<Chain> chains = next_chains();
  std::unordered_map<Slot, std::int64_t> rows;
  for (const Chain& chain : chains) {
    for (const Slot slot : std::span(chain.path).last(chain.tokens.size())) {
      rows.emplace(slot, std::ssize(rows));
    }
  }
  std::vector<std::int64_t> last_rows;
  std::ranges::transform(active_, std::back_inserter(last_rows),
                         [&](const Job& job) { return rows.at(job.path.back()); });
  // A copy to the GPU waits for the work before it, so this one goes ahead of the layers.
  const at::Tensor wanted = at::tensor(last_rows).to(decoder_->embeddings().device());

  const Layout layout = decoder_->lay_out(chains);
  at::Tensor hidden = decoder_->embed(layout);
  for (std::size_t layer = 0; layer < factors_.size(); ++layer) {
    hidden = decoder_->layer(layer, hidden, layout, factors_[layer], &cache_.layer(layer));
  }
  return decoder_->logits(hidden.index_select(0, wanted));
}

void Sampler::step() {
  const at::NoGradGuard no_gradients;
  const at::Tensor logits = next_logits();
  // Each request has its own random stream, so its draws do not depend on the rest of the batch.
  std::vector<DrawRule> rules;
  std::ranges::transform(active_, std::back_inserter(rules), [](Job& job) {
    return DrawRule{.temperature = static_cast<float>(job.request.temperature),
                    .top_p = static_cast<float>(job.request.top_p),
                    .lot = job.random()};
  });
  const std::vector<Drawn> drawn = draw_tokens(logits, rules);
  if (std::ranges::min(drawn, {}, &Drawn::token).token < 0) {
    throw InputError(
        "the model's logits are not finite, so its weights are damaged or its training has diverged");
  }
  auto own = drawn.begin();
  for (Job& job : std::exchange(active_, {})) {
    job.tokens.push_back(own->token);
    job.reply.log_probabilities.push_back(own->log_probability);
    ++own;
    const bool stops = std::ranges::find(stops_, job.tokens.back()) != stops_.end();
    if (stops || job.tokens.size() >= job.limit) {
      is_full_ = false;
      job.reply.tokens.assign(job.tokens.begin() + std::ssize(job.request.prompt), job.tokens.end());
      job.reply.truncated = !stops;
      job.done(std::move(job.reply));
    } else {
      active_.push_back(std::move(job));
    }
  }
}

}  // namespace querist::neural
