#pragma once

#include <deque>
#include <functional>
#include <random>

#include "policies/neural/model/adapter.hpp"
#include "policies/neural/model/key_value_cache.hpp"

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
  /// Each token's log-probability at the request's temperature, whatever its `top_p`.
  std::vector<float> log_probabilities;
  bool truncated = false;
  /// How often the request had to give up its place in the cache.
  std::size_t preemptions = 0;
};

struct SamplerCounts {
  /// The tokens that have gone through the decoder.
  std::size_t computed = 0;
  std::size_t most_active = 0;
};

/// Continues many prompts at once; a request may join at any step. Every prefix is computed once, and kept
/// for later requests. A request takes the cache's slots only as it needs them. When none is left, the newest
/// request is preempted: it waits, and its tokens are computed again when there is room.
class Sampler {
 public:
  static constexpr std::size_t kMostActive = 256;
  /// No further request joins a step that computes this many tokens.
  static constexpr std::size_t kStepTokens = 2048;
  /// A request starts only if all the active ones can then take this many steps, or it would soon be
  /// preempted.
  static constexpr std::size_t kHeadroomSteps = 8;

  /// Uses the adapter's weights as they are at this call. If `cache_tokens` is 0, free memory limits the
  /// cache. The limit is passed only for a single request that needs more.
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
  [[nodiscard]] const SamplerCounts& counts() const { return counts_; }

 private:
  struct Job {
    Sampling request;
    std::function<void(Completion)> done;
    Tokens tokens;
    /// All of the reply but its tokens.
    Completion reply;
    /// The length, prompt included, at which the reply is cut short.
    std::size_t limit = 0;
    std::mt19937_64 random;
    std::vector<Slot> path;
  };
  struct Pass;

  bool make_room(std::size_t slots);
  void send_back_newest();
  void advance(Job& job, Pass& pass);
  void admit(Pass& pass);
  std::vector<Chain> next_chains();
  at::Tensor next_logits();

  const Decoder* decoder_;
  Tokens stops_;
  /// For each layer, the adapter's factors.
  std::vector<std::vector<at::Tensor>> factors_;
  KeyValueCache cache_;
  std::deque<Job> waiting_;
  /// In the order in which they started.
  std::vector<Job> active_;
  /// Set when a request did not fit, until another ends.
  bool is_full_ = false;
  SamplerCounts counts_;
};

}  // namespace querist::neural
