#pragma once

#include <memory>
#include <vector>

#include "policies/neural/kernels/runs.hpp"
#include "policies/neural/model/config.hpp"
#include "policies/neural/model/tensor_fwd.hpp"
#include "policies/neural/text/tokens.hpp"

namespace querist::neural {

/// The last tokens of one sequence, which a pass must compute. The tokens before them are computed elsewhere,
/// and may be shared with other sequences.
struct Chain {
  Tokens tokens;
  /// The slot of every token from the sequence's start. The last slots are those of `tokens`.
  std::vector<Slot> path;
};

/// The rows of one pass through the decoder: the tokens of each chain in turn. Sequences that start alike
/// form a tree, of which each token is computed once.
class Layout {
 public:
  /// `like` gives the device and the type. On a GPU, chains of one token are fastest at the end.
  Layout(std::span<const Chain> chains, const Config& config, const at::Tensor& like);

  [[nodiscard]] const at::Tensor& tokens() const;
  [[nodiscard]] const at::Tensor& slots() const;
  /// Applies the rotary embedding of that kind of layer, if it has one, to [rows, heads, size].
  [[nodiscard]] at::Tensor rotate(std::size_t kind, const at::Tensor& heads) const;
  /// Computes causal attention, within the window of that kind of layer. `queries` is [rows, heads, size],
  /// and `memory` is [slots, 2 x key heads, size], with the keys before the values. The result is [rows,
  /// heads x size].
  [[nodiscard]] at::Tensor attend(std::size_t kind, const at::Tensor& queries,
                                  const at::Tensor& memory) const;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace querist::neural
