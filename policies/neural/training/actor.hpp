#pragma once

#include "policies/neural/model/language_model.hpp"
#include "policies/neural/training/prompter.hpp"
#include "policies/neural/training/rollout_pool.hpp"
#include "policies/neural/training/sharing.hpp"

namespace querist::neural {

/// How an actor's work is spread over processes, time and memory.
struct Schedule {
  Team team;
  Pace pace = Pace::kFixed;
  /// The limit of the sampler's cache, or 0 to go by free memory.
  std::size_t cache_tokens = 0;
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
  /// So many episodes in a row are rollouts of one task.
  std::size_t group = 1;
};

/// Plays a model as the `llm:` policy would, and keeps the tokens that it reads and writes, for training.
/// Each process of a team does its share of a call's work, and gets the whole result.
class Actor {
 public:
  /// `options` are those of the `llm:` policy. The model must outlive the actor.
  Actor(const LanguageModel& model, const Options& options, Schedule schedule);

  /// Plays `count` episodes together, by calling `episode` with each index and a policy.
  [[nodiscard]] std::vector<Played> play(
      std::size_t count, const Manner& manner,
      const std::function<Episode(std::size_t, const Policy&)>& episode) const;
  /// Returns the prompts and replies with which the model would make the moves of `count` demonstrations.
  /// Throws an InputError if one does not fit the context.
  [[nodiscard]] std::vector<Sequence> imitate(
      std::size_t count, const std::function<std::vector<Demonstration>(std::size_t)>& demonstrate) const;

 private:
  struct Turn {
    std::size_t episode;
    /// The number of exchanges before it.
    std::size_t number;
    const SamplerLink* link;
    /// Receives the turn's calls.
    Played* played;
  };

  [[nodiscard]] models::ChatReply reply_to(const models::ChatRequest& chat, const Manner& manner,
                                           const Turn& turn) const;

  const LanguageModel* model_;
  Prompter prompter_;
  Schedule schedule_;
};

}  // namespace querist::neural
