#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/checkpoints/checkpoint.hpp"
#include "harness/models/chat.hpp"
#include "policies/neural/jinja/template.hpp"
#include "policies/neural/text/tokenizer.hpp"

// Converts between chat messages and a model's tokens, for the local model server and the trainer.
namespace querist::neural {

/// A checkpoint's chat template, of the ChatML or the Llama 3 family. Safe from many threads.
class ChatFormat {
 public:
  /// Throws an InputError for any other template, or none. The tokenizer must outlive it.
  ChatFormat(const checkpoints::Checkpoint& checkpoint, const Tokenizer& tokenizer);

  /// Renders the messages as text, up to the start of the assistant's reply. `thinking` sets the template's
  /// enable_thinking.
  [[nodiscard]] std::string render(const std::vector<models::Message>& messages,
                                   std::optional<bool> thinking) const;
  /// Renders the messages as `render` does, and tokenizes them. A special token that a message spells stays
  /// text.
  [[nodiscard]] Tokens prompt(std::vector<models::Message> messages, std::optional<bool> thinking) const;
  /// Returns a reply's tokens, followed by the token that ends a turn.
  [[nodiscard]] Tokens reply(const std::string& text) const;
  /// Decodes what the model wrote. If the prompt ends by opening "<think>", the text starts with that tag.
  [[nodiscard]] std::string text_of(const Tokens& prompt, const Tokens& reply) const;
  /// The tokens that end a reply.
  [[nodiscard]] const Tokens& stops() const { return stops_; }

 private:
  [[noreturn]] void fail(const std::string& cause) const;

  const Tokenizer* tokenizer_;
  std::string origin_;
  jinja::Template template_;
  /// The special tokens that a template may use, by name, such as "bos_token".
  std::map<std::string, std::string> named_tokens_;
  Tokens stops_;
};

}  // namespace querist::neural
