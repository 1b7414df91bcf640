#include "policies/neural/model/packing.hpp"

#include <algorithm>
#include <numeric>

namespace querist::neural {

// In sorted order, a sequence shares no more with any earlier one than with the one just before it.
std::vector<Pack> pack_sequences(std::span<const Sequence> sequences, std::size_t rows) {
  std::vector<std::size_t> order(sequences.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t at) -> const Tokens& { return sequences[at].tokens; });

  std::vector<Pack> packs;
  std::span<const Token> previous;
  std::vector<Slot> path;
  std::size_t used = 0;
  std::size_t copied = 0;
  for (const std::size_t number : order) {
    const Sequence& sequence = sequences[number];
    if (sequence.scored() == 0) {
      continue;
    }
    const auto inputs = std::span(sequence.tokens).first(sequence.tokens.size() - 1);
    auto shared = static_cast<std::size_t>(std::ranges::mismatch(inputs, previous).in1 - inputs.begin());
    const bool is_full =
        used + inputs.size() - shared > rows || copied + inputs.size() > kPathSlotsForEachRow * rows;
    if (packs.empty() || (shared < inputs.size() && is_full)) {
      packs.emplace_back();
      shared = used = copied = 0;
    }
    if (shared < inputs.size()) {
      path.resize(shared);
      while (path.size() < inputs.size()) {
        path.push_back(static_cast<Slot>(used++));
      }
      const auto fresh = inputs.subspan(shared);
      packs.back().chains.push_back({.tokens = {fresh.begin(), fresh.end()}, .path = path});
      copied += path.size();
      previous = inputs;
    }
    for (std::size_t at = sequence.first; at < sequence.tokens.size(); ++at) {
      packs.back().targets.push_back({.row = path[at - 1],
                                      .token = sequence.tokens[at],
                                      .sequence = number,
                                      .position = at - sequence.first});
    }
  }
  for (Pack& pack : packs) {
    std::ranges::stable_sort(pack.targets, {}, &Target::row);
  }
  return packs;
}

}  // namespace querist::neural
