#pragma once

#include "harness/checkpoints/hub.hpp"
#include "harness/encoders/encoders.hpp"
#include "harness/encoders/transformer.hpp"
#include "harness/encoders/wordpiece.hpp"

namespace querist::encoders {

/// all-MiniLM-L6-v2 is a BERT of six layers. A text's embedding is the mean of its tokens, normalised.
class MiniLm {
 public:
  static checkpoints::PinnedModel pinned();

  explicit MiniLm(const std::filesystem::path& folder);

  [[nodiscard]] Tokens tokenize(const std::string& text) const;
  [[nodiscard]] std::vector<Embedding> run(std::span<const Tokens> texts) const;

 private:
  [[nodiscard]] Matrix embed_tokens(std::span<const Tokens> texts) const;

  WordPiece tokenizer_;
  Weights weights_;
  LayerNorm embedding_norm_;
  std::vector<TransformerLayer> layers_;
};

}  // namespace querist::encoders
