#include "policies/neural/training/prompter.hpp"

namespace querist::neural {

Prompter::Prompter(const checkpoints::Checkpoint& checkpoint, const Tokenizer& tokenizer,
                   const Options& options)
    : format(checkpoint, tokenizer),
      prompting(options),
      thinking(options.text("thinking") == "default" ? std::nullopt
                                                     : std::optional(options.text("thinking") == "on")),
      max_tokens(options.count("max_tokens")) {
  if (max_tokens == 0) {
    throw InputError("policy.max_tokens must be above 0");
  }
}

std::vector<Sequence> Prompter::lessons(const Demonstration& shown) const {
  std::vector<Sequence> sequences;
  for (const Lesson& lesson : prompting.lessons(shown.view, shown.move)) {
    const Tokens prompt = format.prompt(lesson.messages, thinking);
    sequences.push_back(continued(prompt, format.reply(prompt, lesson.reply)));
  }
  return sequences;
}

Sequence continued(Tokens prompt, const Tokens& reply) {
  const std::size_t first = prompt.size();
  prompt.insert(prompt.end(), reply.begin(), reply.end());
  return {.tokens = std::move(prompt), .first = first};
}

}  // namespace querist::neural
