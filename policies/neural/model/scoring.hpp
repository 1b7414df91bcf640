#pragma once

#include <functional>

#include "policies/neural/model/adapter.hpp"
#include "policies/neural/model/decoder.hpp"
#include "policies/neural/model/packing.hpp"
#include "policies/neural/model/team.hpp"

namespace querist::neural {

/// For each sequence, a number for each scored token.
using TokenValues = std::vector<std::vector<double>>;

struct Scoring {
  /// Divides the logits, as it does in sampling.
  double temperature = 1;
  /// The tokens that go through the decoder at once. It bounds the memory, and does not change the result.
  std::size_t pack_tokens = 2048;
  /// Keeps only each layer's input, and computes the rest again for the gradient.
  bool checkpoints_activations = false;
  /// The processes take the packs in turn, and each ends with the whole result.
  Team team;
};

TokenValues log_probabilities(const Decoder& decoder, const Adapter& adapter,
                              std::span<const Sequence> sequences, const Scoring& scoring = {});

/// The part of a loss that one pack's scored tokens make, from their log-probabilities.
using PackLoss =
    std::function<at::Tensor(std::span<const Target> targets, const at::Tensor& log_probabilities)>;

/// Returns what `log_probabilities` would, and makes the loss's gradient that of the adapter's parameters,
/// which must have none.
TokenValues backpropagate(const Decoder& decoder, const Adapter& adapter, std::span<const Sequence> sequences,
                          const Scoring& scoring, const PackLoss& loss);

}  // namespace querist::neural
