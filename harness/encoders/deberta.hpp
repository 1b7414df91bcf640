#pragma once

#include "harness/checkpoints/hub.hpp"
#include "harness/encoders/encoders.hpp"
#include "harness/encoders/transformer.hpp"
#include "harness/encoders/unigram.hpp"

namespace querist::encoders {

/// nli-deberta-v3-xsmall is a DeBERTa of twelve layers, with a classifier on the first token.
class Deberta {
 public:
  static checkpoints::PinnedModel pinned();

  explicit Deberta(const std::filesystem::path& folder);

  [[nodiscard]] Tokens tokenize(const TextPair& pair) const;
  /// Each row starts with the logits of contradiction, entailment and neutral.
  [[nodiscard]] Matrix logits(std::span<const Tokens> pairs) const;
  [[nodiscard]] std::vector<Inference> run(std::span<const Tokens> pairs) const;

 private:
  Unigram tokenizer_;
  Weights weights_;
  LayerNorm embedding_norm_;
  Matrix distances_;
  std::vector<TransformerLayer> layers_;
  Linear pooler_;
  Linear classifier_;
};

}  // namespace querist::encoders
