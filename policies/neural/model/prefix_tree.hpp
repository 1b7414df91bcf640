#pragma once

#include <map>
#include <span>
#include <vector>

#include "policies/neural/model/layout.hpp"

namespace querist::neural {

/// Says which slot of the key-value cache holds which prefix.
class PrefixTree {
 public:
  [[nodiscard]] std::size_t capacity() const { return free_.size() + children_.size(); }
  [[nodiscard]] std::size_t free_slots() const { return free_.size(); }

  /// Returns the slots of the longest start of these tokens that the cache holds.
  [[nodiscard]] std::vector<Slot> cached_start(const Tokens& tokens) const;
  /// Extends the path to cover the tokens, and returns how many of its last slots are new. There must be
  /// enough free slots.
  std::size_t extend(std::vector<Slot>& path, const Tokens& tokens);
  /// Frees every slot that lies on none of these paths.
  void keep_only(std::span<const std::vector<Slot>* const> paths);
  /// Adds free slots until the capacity is `slots`.
  void grow(std::size_t slots);

 private:
  /// Maps the slot of the previous token (-1 at the start) and a token to that token's slot.
  std::map<std::pair<Slot, Token>, Slot> children_;
  /// The free slots. The lowest is last, and so is used first: memory is touched only as it is needed.
  std::vector<Slot> free_;
};

}  // namespace querist::neural
