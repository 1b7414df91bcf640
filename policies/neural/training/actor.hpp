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
};

/// Plays a model as the `llm:` policy would, and keeps the tokens that it reads and writes, for training.
class Actor {
 public:
  /// `options` are those of the `llm:` policy. The model must outlive the actor.
  Actor(const LanguageModel& model, const Options& options);

  /// Plays `count` episodes together, by calling `episode` with each index and a policy. `manner` gives the
  /// temperature and top_p, and `key` seeds the draws.
  [[nodiscard]] std::vector<Played> play(
      std::size_t count, const Sampling& manner, const std::string& key,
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
