#include "harness/encoders/deberta.hpp"

#include <algorithm>

namespace querist::encoders {
namespace {

/// These are from the model's config.json.
namespace deberta {
constexpr std::size_t kLayers = 12;
constexpr std::size_t kHeads = 6;
constexpr std::size_t kVocabulary = 128'100;
constexpr std::size_t kLabels = 3;
constexpr float kEpsilon = 1e-7F;
}  // namespace deberta

Matrix normalised_distances(const Weights& weights) {
  Matrix distances(kDistanceBuckets, kHidden);
  std::ranges::copy(weights.tensor("deberta.encoder.rel_embeddings.weight", kDistanceBuckets * kHidden),
                    distances.write().data);
  LayerNorm(weights, "deberta.encoder.LayerNorm", deberta::kEpsilon).apply(distances);
  return distances;
}

}  // namespace

checkpoints::PinnedModel Deberta::pinned() {
  return {.name = "cross-encoder/nli-deberta-v3-xsmall",
          .commit = "a150876415327c80daeff35ca6f68f5ed8cf5c24",
          .files = {{"tokenizer.json", "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
                     8'656'624},
                    {"model.safetensors", "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
                     283'353'172}}};
}

Deberta::Deberta(const std::filesystem::path& folder)
    : tokenizer_(read_scored_pieces(folder / "tokenizer.json")),
      weights_(folder / "model.safetensors"),
      embedding_norm_(weights_, "deberta.embeddings.LayerNorm", deberta::kEpsilon),
      distances_(normalised_distances(weights_)),
      pooler_(weights_, "pooler.dense", kHidden, kHidden),
      classifier_(weights_, "classifier", kHidden, deberta::kLabels) {
  const Architecture architecture{.heads = deberta::kHeads,
                                  .epsilon = deberta::kEpsilon,
                                  .projection_suffix = "_proj",
                                  .distances = distances_.read()};
  for (std::size_t layer = 0; layer < deberta::kLayers; ++layer) {
    layers_.emplace_back(weights_, "deberta.encoder.layer." + std::to_string(layer), architecture);
  }
}

Tokens Deberta::tokenize(const TextPair& pair) const {
  return tokenizer_.tokenize(pair.premise, pair.hypothesis, kLongestSequence);
}

Matrix Deberta::logits(std::span<const Tokens> pairs) const {
  const auto words =
      weights_.tensor("deberta.embeddings.word_embeddings.weight", deberta::kVocabulary * kHidden);
  Matrix states = look_up_tokens(words, pairs);
  embedding_norm_.apply(states);
  for (const TransformerLayer& layer : layers_) {
    layer.apply(states, pairs, &layer == &layers_.back() ? Outputs::kFirstTokens : Outputs::kAllTokens);
  }
  Matrix pooled(pairs.size(), kHidden);
  pooler_.apply(states.read(), pairs.size(), pooled.write(), Epilogue::kGelu);
  Matrix scores(pairs.size(), round_up_to_panel(deberta::kLabels));
  classifier_.apply(pooled.read(), pairs.size(), scores.write());
  return scores;
}

std::vector<Inference> Deberta::run(std::span<const Tokens> pairs) const {
  Matrix scores = logits(pairs);
  std::vector<Inference> inferences;
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    const std::span<float> row = scores.row(pair);
    softmax(row.data(), deberta::kLabels, 1);
    inferences.push_back({.entailment = row[1], .neutral = row[2], .contradiction = row[0]});
  }
  return inferences;
}

}  // namespace querist::encoders
