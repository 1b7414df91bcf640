#include "harness/encoders/transformer.hpp"

#include <algorithm>
#include <cmath>

namespace querist::encoders {
namespace {

constexpr std::size_t kExpanded = 4 * kHidden;

Matrix first_tokens(const Matrix& states, std::span<const Tokens> texts) {
  Matrix firsts(texts.size(), kHidden);
  std::size_t row = 0;
  for (std::size_t text = 0; text < texts.size(); ++text) {
    std::ranges::copy(states.row(row), firsts.row(text).begin());
    row += texts[text].size();
  }
  return firsts;
}

}  // namespace

Matrix look_up_tokens(std::span<const float> table, std::span<const Tokens> texts) {
  std::size_t count = 0;
  for (const Tokens& text : texts) {
    count += text.size();
  }
  Matrix states(count, kHidden);
  std::size_t row = 0;
  for (const Tokens& text : texts) {
    for (const Token token : text) {
      std::ranges::copy(table.subspan(token * kHidden, kHidden), states.row(row++).begin());
    }
  }
  return states;
}

TransformerLayer::TransformerLayer(const Weights& weights, const std::string& name,
                                   const Architecture& architecture)
    : head_width_(kHidden / architecture.heads),
      query_(weights, name + ".attention.self.query" + architecture.projection_suffix, kHidden, kHidden),
      key_(weights, name + ".attention.self.key" + architecture.projection_suffix, kHidden, kHidden),
      value_(weights, name + ".attention.self.value" + architecture.projection_suffix, kHidden, kHidden),
      attention_output_(weights, name + ".attention.output.dense", kHidden, kHidden),
      attention_norm_(weights, name + ".attention.output.LayerNorm", architecture.epsilon),
      expand_(weights, name + ".intermediate.dense", kHidden, kExpanded),
      contract_(weights, name + ".output.dense", kExpanded, kHidden),
      output_norm_(weights, name + ".output.LayerNorm", architecture.epsilon),
      positions_(architecture.distances ? std::make_unique<RelativePositions>(*architecture.distances)
                                        : nullptr) {}

void TransformerLayer::apply(Matrix& states, std::span<const Tokens> texts, Outputs outputs) const {
  std::optional<Matrix> firsts;
  if (outputs == Outputs::kFirstTokens) {
    firsts = first_tokens(states, texts);
  }
  const Matrix& asking = firsts ? *firsts : states;
  Matrix mixtures(asking.rows(), kHidden);
  query_.apply(asking.read(), asking.rows(), mixtures.write());
  attend(mixtures, states, texts, outputs);
  if (firsts) {
    states = std::move(*firsts);
  }
  attention_output_.apply(mixtures.read(), states.rows(), states.write(), Epilogue::kAdd);
  attention_norm_.apply(states);
  feed_forward(states);
  output_norm_.apply(states);
}

void TransformerLayer::attend(Matrix& queries, const Matrix& states, std::span<const Tokens> texts,
                              Outputs outputs) const {
  Matrix keys(states.rows(), kHidden);
  Matrix values(states.rows(), kHidden);
  key_.apply(states.read(), states.rows(), keys.write());
  value_.apply(states.read(), states.rows(), values.write());
  std::size_t query_row = 0;
  std::size_t key_row = 0;
  for (const Tokens& text : texts) {
    const std::size_t query_count = outputs == Outputs::kAllTokens ? text.size() : 1;
    if (positions_) {
      positions_->prepare(text.size(), query_, key_);
    }
    for (std::size_t offset = 0; offset < kHidden; offset += head_width_) {
      const Head head{.queries = queries.read().from(query_row, offset),
                      .query_count = query_count,
                      .keys = keys.read().from(key_row, offset),
                      .key_count = text.size(),
                      .offset = offset,
                      .width = head_width_};
      attend_with_head(head, values.read().from(key_row, offset), queries.write().from(query_row, offset));
    }
    query_row += query_count;
    key_row += text.size();
  }
}

void TransformerLayer::attend_with_head(const Head& head, ConstRows values, Rows out) const {
  PackedMatrix keys(head.width, head.key_count);
  keys.set_columns(0, head.keys, head.key_count);
  Matrix scores(head.query_count, round_up_to_panel(head.key_count));
  multiply({.left = head.queries,
            .right = keys.panels(),
            .out = scores.write(),
            .rows = head.query_count,
            .depth = head.width,
            .columns = round_up_to_panel(head.key_count)});
  if (positions_) {
    positions_->add_scores(head, scores.write());
  }
  const std::size_t terms_in_score = positions_ ? 3 : 1;
  const float scale = 1 / std::sqrt(static_cast<float>(terms_in_score * head.width));
  for (std::size_t query = 0; query < head.query_count; ++query) {
    softmax(scores.write()[query], head.key_count, scale);
  }
  multiply({.left = scores.read(),
            .right = {values, kPanel},
            .out = out,
            .rows = head.query_count,
            .depth = head.key_count,
            .columns = head.width});
}

void TransformerLayer::feed_forward(Matrix& states) const {
  Matrix expanded(states.rows(), kExpanded);
  expand_.apply(states.read(), states.rows(), expanded.write(), Epilogue::kGelu);
  contract_.apply(expanded.read(), states.rows(), states.write(), Epilogue::kAdd);
}

}  // namespace querist::encoders
