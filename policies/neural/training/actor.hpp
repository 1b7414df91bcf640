#pragma once

#include "policies/llm_policy.hpp"
#include "policies/neural/model/language_model.hpp"
#include "policies/neural/model/sampler.hpp"
#include "policies/neural/training/advantages.hpp"
#include "policies/neural/training/training_environment.hpp"

namespace querist::neural {

struct Played {
  Episode episode;
  std::vector<Call> calls;
  /// For each reply that was sampled, kept or not, whether it was cut off.
  std::vector<bool> truncations;
};

/// How an actor samples its replies.
struct Manner {
  double temperature = 0;
  double top_p = 1;
  /// Seeds the draws, so that the rollouts of one task differ. Without a key the episode's own seed does, as
  /// in a run.
  std::optional<std::string> key;
  /// A truncated reply is dropped and sampled again, at most this many times.
  std::size_t resamples = 0;
};

/// Plays a model as the `llm:` policy would, and keeps the tokens that it reads and writes, for training.
class Actor {
 public:
  /// `options` are those of the `llm:` policy. The model must outlive the actor.
  Actor(const LanguageModel& model, const Options& options);

  /// Plays `count` episodes together, by calling `episode` with each index and a policy.
  [[nodiscard]] std::vector<Played> play(
      std::size_t count, const Manner& manner,
      const std::function<Episode(std::size_t, const Policy&)>& episode) const;
  /// Returns the prompts and replies with which the model would make the demonstrated move. Throws an
  /// InputError if one does not fit the context.
  [[nodiscard]] std::vector<Sequence> imitate(const Demonstration& shown) const;

 private:
  const LanguageModel* model_;
  ChatFormat format_;
  Prompting prompting_;
  std::optional<bool> thinking_;
  std::size_t max_tokens_;
};

}  // namespace querist::neural
