#include "harness/encoders/minilm.hpp"

#include <cmath>

#include "harness/io/document.hpp"

namespace querist::encoders {
namespace {

/// These constants are from the model's config.json, except kMostTokens, which sentence-transformers sets.
namespace minilm {
constexpr std::size_t kLayers = 6;
constexpr std::size_t kHeads = 12;
constexpr std::size_t kVocabulary = 30'522;
constexpr std::size_t kPositions = 512;
constexpr float kEpsilon = 1e-12F;
constexpr std::size_t kMostTokens = 256;
}  // namespace minilm

Embedding normalised_mean(ConstRows tokens, std::size_t count) {
  Embedding sum(kHidden);
  for (std::size_t token = 0; token < count; ++token) {
    for (std::size_t at = 0; at < kHidden; ++at) {
      sum[at] += tokens[token][at];
    }
  }
  const float length = std::sqrt(dot_product(sum, sum));
  for (float& number : sum) {
    number /= length;
  }
  return sum;
}

}  // namespace

checkpoints::PinnedModel MiniLm::pinned() {
  return {
      .name = "sentence-transformers/all-MiniLM-L6-v2",
      .commit = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
      .files = {{"vocab.txt", "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3", 231'508},
                {"model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
                 90'868'376}}};
}

MiniLm::MiniLm(const std::filesystem::path& folder)
    : tokenizer_(read_bytes(folder / "vocab.txt")),
      weights_(folder / "model.safetensors"),
      embedding_norm_(weights_, "embeddings.LayerNorm", minilm::kEpsilon) {
  const Architecture architecture{.heads = minilm::kHeads, .epsilon = minilm::kEpsilon};
  for (std::size_t layer = 0; layer < minilm::kLayers; ++layer) {
    layers_.emplace_back(weights_, "encoder.layer." + std::to_string(layer), architecture);
  }
}

Tokens MiniLm::tokenize(const std::string& text) const {
  return tokenizer_.tokenize(text, minilm::kMostTokens);
}

Matrix MiniLm::embed_tokens(std::span<const Tokens> texts) const {
  const auto words = weights_.tensor("embeddings.word_embeddings.weight", minilm::kVocabulary * kHidden);
  const auto places = weights_.tensor("embeddings.position_embeddings.weight", minilm::kPositions * kHidden);
  // A lone text has the first of the two token types.
  const auto types = weights_.tensor("embeddings.token_type_embeddings.weight", 2 * kHidden);
  Matrix states = look_up_tokens(words, texts);
  std::size_t row = 0;
  for (const Tokens& text : texts) {
    for (std::size_t place = 0; place < text.size(); ++place) {
      const std::span<float> state = states.row(row++);
      for (std::size_t at = 0; at < kHidden; ++at) {
        state[at] = state[at] + types[at] + places[(place * kHidden) + at];
      }
    }
  }
  embedding_norm_.apply(states);
  return states;
}

std::vector<Embedding> MiniLm::run(std::span<const Tokens> texts) const {
  Matrix states = embed_tokens(texts);
  for (const TransformerLayer& layer : layers_) {
    layer.apply(states, texts);
  }
  std::vector<Embedding> embeddings;
  std::size_t row = 0;
  for (const Tokens& text : texts) {
    embeddings.push_back(normalised_mean(states.read().from(row), text.size()));
    row += text.size();
  }
  return embeddings;
}

}  // namespace querist::encoders
