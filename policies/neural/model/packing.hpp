#pragma once

#include <span>
#include <vector>

#include "policies/neural/model/layout.hpp"

namespace querist::neural {

/// A text of which the last tokens are scored. Those before them are attended to, and carry no loss.
struct Sequence {
  Tokens tokens;
  /// The index of the first scored token. It is never 0, since no row predicts a text's first token.
  std::size_t first = 1;
  /// The log-probability that the sampler gave each scored token. It is empty for a text that was not
  /// sampled.
  std::vector<float> drawn;

  [[nodiscard]] std::size_t scored() const { return tokens.size() - std::min(first, tokens.size()); }
};

/// A scored token, and the row whose logits predict it.
struct Target {
  std::int64_t row;
  Token token;
  std::size_t sequence;
  /// The token's position among its sequence's scored tokens.
  std::size_t position;
};

/// Sequences that go through the decoder together. A pack has no key-value cache, so slot i is row i.
struct Pack {
  std::vector<Chain> chains;
  /// The scored tokens, in the order of their rows.
  std::vector<Target> targets;
};

/// On a GPU, attention copies each chain's path, so a pack's paths have at most this many slots for each row.
constexpr std::size_t kPathSlotsForEachRow = 16;

/// Merges common prefixes, and cuts the resulting tree into packs of at most `rows` tokens. A sequence that
/// is longer than that starts a pack of its own.
std::vector<Pack> pack_sequences(std::span<const Sequence> sequences, std::size_t rows);

}  // namespace querist::neural
