#pragma once

#include "policies/llm_policy.hpp"
#include "policies/neural/model/packing.hpp"
#include "policies/neural/text/chat_format.hpp"
#include "policies/neural/training/training_environment.hpp"

namespace querist::neural {

/// Turns views and moves into the tokens that the `llm:` policy would read and write. It needs no weights.
struct Prompter {
  /// `options` are those of the `llm:` policy. The tokenizer must outlive it.
  Prompter(const checkpoints::Checkpoint& checkpoint, const Tokenizer& tokenizer, const Options& options);

  /// Returns the prompts and replies with which a model would make the demonstrated move.
  [[nodiscard]] std::vector<Sequence> lessons(const Demonstration& shown) const;

  ChatFormat format;
  Prompting prompting;
  std::optional<bool> thinking;
  std::size_t max_tokens;
};

/// Returns the prompt followed by the reply, whose tokens are the scored ones.
Sequence continued(Tokens prompt, const Tokens& reply);

}  // namespace querist::neural
