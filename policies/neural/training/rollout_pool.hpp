#pragma once

#include <functional>

#include "policies/neural/model/sampler.hpp"

// Plays many episodes on one sampler. Each episode has a thread and moves by itself, so the sampler goes on
// with the others while one waits for its user or its judge.
namespace querist::neural {

/// When an episode's next request joins the sampler's batch. On a GPU, the batch decides the last digits of
/// the logits.
enum class Pace : std::uint8_t {
  /// A few steps after its last reply. The sampler waits for a late one, so the batches do not depend on
  /// timing.
  kFixed,
  /// As soon as it comes.
  kFree,
};

/// An episode's way to the sampler.
struct SamplerLink {
  std::function<Completion(Sampling)> complete;
  /// Says that no further request will come, so that the sampler never waits for the rest of the episode.
  std::function<void()> leave;
};

/// Calls `work` with 0 to count - 1, each on its own thread, and runs the sampler until all have returned.
void play_together(Sampler& sampler, std::size_t count, Pace pace,
                   const std::function<void(std::size_t, const SamplerLink&)>& work);

}  // namespace querist::neural
