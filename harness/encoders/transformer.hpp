#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "harness/encoders/layers.hpp"
#include "harness/encoders/relative_positions.hpp"
#include "harness/encoders/tokens.hpp"

// The texts of a batch lie one after another in a matrix with a row for each token, so there is no padding.
namespace querist::encoders {

/// The row of `table` for each token of the texts.
Matrix look_up_tokens(std::span<const float> table, std::span<const Tokens> texts);

/// The settings in which the layers of MiniLM and DeBERTa differ.
struct Architecture {
  std::size_t heads;
  float epsilon;
  /// What follows "query", "key" and "value" in the names of the tensors.
  std::string projection_suffix;
  /// The embeddings of distances, where the model has relative positions.
  std::optional<ConstRows> distances;
};

/// Which tokens a layer computes. A classifier reads only the first token of each text from the last layer.
enum class Outputs : std::uint8_t { kAllTokens, kFirstTokens };

/// Self-attention and then a feed-forward network, each added to its input and normalised.
class TransformerLayer {
 public:
  TransformerLayer(const Weights& weights, const std::string& name, const Architecture& architecture);

  void apply(Matrix& states, std::span<const Tokens> texts, Outputs outputs = Outputs::kAllTokens) const;

 private:
  /// Replaces each query by the mixture of values that it attends to.
  void attend(Matrix& queries, const Matrix& states, std::span<const Tokens> texts, Outputs outputs) const;
  void attend_with_head(const Head& head, ConstRows values, Rows out) const;
  void feed_forward(Matrix& states) const;

  std::size_t head_width_;
  Linear query_;
  Linear key_;
  Linear value_;
  Linear attention_output_;
  LayerNorm attention_norm_;
  Linear expand_;
  Linear contract_;
  LayerNorm output_norm_;
  /// Null where positions are absolute.
  std::unique_ptr<RelativePositions> positions_;
};

}  // namespace querist::encoders
