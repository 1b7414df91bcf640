#pragma once

#include <deque>
#include <functional>
#include <random>

#include "policies/neural/model/adapter.hpp"
#include "policies/neural/model/decoder.hpp"
#include "policies/neural/model/prefix_tree.hpp"

namespace querist::neural {

struct Sampling {
  /// The prompt must have at least one token, and fewer than the context holds.
  Tokens prompt;
  /// The most tokens of the reply, at least 1. The end of the context cuts a reply short too.
  std::size_t max_tokens = 1;
  /// At 0, the likeliest token is always chosen.
  double temperature = 0;
  double top_p = 1;
  std::uint64_t seed = 0;

  auto operator<=>(const Sampling&) const = default;
};

/// Derives a request's seed from its prompt and `key`. An episode sends the same seed on every turn, so
/// without the prompt every turn would get the same draws.
std::uint64_t seed_for(const Tokens& prompt, const std::string& key);

struct Completion {
  /// The reply's tokens, including the stop token if one ended it.
  Tokens tokens;
  bool truncated = false;
};

/// Continues many prompts at once; a request may join at any step. Every prefix is computed once, and kept
/// for later requests until the cache is full.
class Sampler {
 public:
  /// Uses the adapter's weights as they are at this call. If `cache_tokens` is 0, the size of the cache
  /// depends on the device.
  Sampler(const Decoder& decoder, const Adapter& adapter, Tokens stops, std::size_t cache_tokens = 0);
  Sampler(const Sampler&) = delete;
  Sampler(Sampler&&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  Sampler& operator=(Sampler&&) = delete;
  ~Sampler();

  /// Queues a request. `done` is called from the `step` that completes it.
  void add(Sampling request, std::function<void(Completion)> done);
  [[nodiscard]] bool is_busy() const { return !active_.empty() || !waiting_.empty(); }
  /// Gives each active request one more token.
  void step();
  /// The number of tokens that have gone through the decoder.
  [[nodiscard]] std::size_t computed() const { return computed_; }

 private:
  struct Job {
    Sampling request;
    std::function<void(Completion)> done;
    Tokens tokens;
    /// The length, prompt included, at which the reply is cut short.
    std::size_t limit = 0;
    std::mt19937_64 random;
    std::vector<Slot> path;
  };

  bool make_room(const Job& job);
  void grow(std::size_t slots);
  std::vector<Chain> next_chains();
  at::Tensor next_logits();
  Tokens draw(const at::Tensor& logits);

  const Decoder* decoder_;
  Tokens stops_;
  /// For each layer, the adapter's factors and the key-value cache.
  std::vector<std::vector<at::Tensor>> factors_;
  std::vector<at::Tensor> memory_;
  PrefixTree tree_;
  /// The cache's limit. It is exceeded only for a single request that needs more.
  std::size_t most_slots_ = 0;
  std::deque<Job> waiting_;
  std::vector<Job> active_;
  std::size_t computed_ = 0;
};

}  // namespace querist::neural
